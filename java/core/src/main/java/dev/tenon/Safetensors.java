package dev.tenon;

import dev.tenon.internal.Json;
import dev.tenon.internal.files.Content;
import dev.tenon.internal.files.Destination;
import dev.tenon.internal.files.Metadata;
import dev.tenon.internal.files.Origin;
import dev.tenon.internal.files.ShardIndex;
import dev.tenon.internal.jni.FileNatives;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads and writes {@code .safetensors} files, which hold named tensors and optional metadata.
 *
 * <p>What {@link Npy} says of devices, streams, atomic writes and errors holds here too, but every
 * dtype but {@link DType#COMPLEX128} can be written. Tenon can't read floats of under 16 bits; the
 * other tensors of such a file can be read by name.
 *
 * <p>To read a sharded checkpoint, give the path of its index, such as {@code
 * model.safetensors.index.json}. A text file whose name ends in {@code .json} is read as one.
 */
public final class Safetensors {
  private static final String READ = "Safetensors.read";
  private static final String READ_METADATA = "Safetensors.readMetadata";
  private static final String WRITE = "Safetensors.write";

  private Safetensors() {}

  /** Reads all tensors, into a new map in the order of the file's header, or of the index. */
  public static Map<String, Tensor> read(Path file) throws IOException {
    return isIndex(READ, file) ? readShards(ShardIndex.read(file)) : readFile(file);
  }

  /** As {@link #read(Path)}, with the path as text. */
  public static Map<String, Tensor> read(String file) throws IOException {
    return read(TensorFiles.path(READ, file));
  }

  /** Reads all tensors, and leaves the stream just after the last. */
  public static Map<String, Tensor> read(InputStream in) throws IOException {
    return TensorFiles.readAll(TensorFiles.open(READ, in), FileNatives::readSafetensors);
  }

  /**
   * Reads one tensor, and none of the others.
   *
   * @throws IOException also if no tensor has that name
   */
  public static Tensor read(Path file, String name) throws IOException {
    TensorFiles.text(READ, name, "the name");
    Path holder = isIndex(READ, file) ? ShardIndex.read(file).shardOf(name) : file;
    return readOne(name, TensorFiles.open(READ, holder));
  }

  /**
   * Reads one tensor, passing over those before it, and leaves the stream just after it.
   *
   * @throws IOException also if no tensor has that name
   */
  public static Tensor read(InputStream in, String name) throws IOException {
    return readOne(TensorFiles.text(READ, name, "the name"), TensorFiles.open(READ, in));
  }

  /**
   * Reads the metadata alone, into a new map in the file's order; empty if there is none. An index
   * gives its own, such as {@code total_size}, with numbers as text.
   */
  public static Map<String, String> readMetadata(Path file) throws IOException {
    return isIndex(READ_METADATA, file)
        ? ShardIndex.read(file).metadata()
        : metadata(TensorFiles.open(READ_METADATA, file));
  }

  /** Reads the metadata alone, and leaves the stream just after the header. */
  public static Map<String, String> readMetadata(InputStream in) throws IOException {
    return metadata(TensorFiles.open(READ_METADATA, in));
  }

  /** Writes a file atomically, with the names in the map's order. */
  public static void write(Path file, Map<String, Tensor> tensors) throws IOException {
    write(file, tensors, Map.of());
  }

  /** As {@link #write(Path, Map)}, with the path as text. */
  public static void write(String file, Map<String, Tensor> tensors) throws IOException {
    write(TensorFiles.path(WRITE, file), tensors);
  }

  /** Writes a file atomically, with metadata. */
  public static void write(Path file, Map<String, Tensor> tensors, Map<String, String> metadata)
      throws IOException {
    TensorFiles.write(WRITE, file, content(tensors, metadata));
  }

  /** Writes tensors, and flushes the stream. */
  public static void write(OutputStream out, Map<String, Tensor> tensors) throws IOException {
    write(out, tensors, Map.of());
  }

  /** Writes tensors with metadata, and flushes the stream. */
  public static void write(
      OutputStream out, Map<String, Tensor> tensors, Map<String, String> metadata)
      throws IOException {
    TensorFiles.write(WRITE, out, content(tensors, metadata));
  }

  private static boolean isIndex(String op, Path file) throws IOException {
    return ShardIndex.isOne(Checks.given(file, op, "the file"));
  }

  private static Map<String, Tensor> readFile(Path file) throws IOException {
    return TensorFiles.readAll(TensorFiles.open(READ, file), FileNatives::readSafetensors);
  }

  private static Map<String, Tensor> readShards(ShardIndex index) throws IOException {
    Map<String, Tensor> found = new HashMap<>();
    try {
      for (Map.Entry<Path, List<String>> shard : index.byShard().entrySet()) {
        Map<String, Tensor> held = readFile(shard.getKey());
        try {
          for (String name : shard.getValue()) {
            Tensor tensor = held.remove(name);
            if (tensor == null) {
              throw index.lacking(shard.getKey(), name);
            }
            found.put(name, tensor);
          }
        } finally {
          held.values().forEach(Tensor::close);
        }
      }
    } catch (IOException | RuntimeException | Error e) {
      found.values().forEach(Tensor::close);
      throw e;
    }
    Map<String, Tensor> ordered = new LinkedHashMap<>();
    index.names().forEach(name -> ordered.put(name, found.get(name)));
    return ordered;
  }

  private static Tensor readOne(String name, Origin origin) throws IOException {
    return TensorFiles.readOne(name, origin, FileNatives::readSafetensors);
  }

  private static Map<String, String> metadata(Origin origin) throws IOException {
    return Metadata.fromJson(Json.parse(origin.read(FileNatives::readMetadata)));
  }

  private static Content content(Map<String, Tensor> given, Map<String, String> metadata) {
    Map<String, Tensor> tensors = TensorFiles.checked(WRITE, given);
    Checks.given(metadata, WRITE, "the metadata")
        .forEach(
            (key, value) -> {
              String what = "the metadata's value for " + TensorFiles.text(WRITE, key, "a key");
              TensorFiles.text(WRITE, value, what);
            });
    String names = Json.write(tensors.keySet());
    String pairs = Metadata.toJson(metadata);
    return out -> {
      try {
        long[] ids = Operands.ids(WRITE, tensors.values());
        Destination.write(out, to -> FileNatives.writeSafetensors(to, names, ids, pairs));
      } finally {
        Reference.reachabilityFence(tensors);
      }
    };
  }
}
