package dev.tenon;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.internal.files.Content;
import dev.tenon.internal.files.NpzWriter;
import dev.tenon.internal.jni.FileNatives;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Reads and writes NumPy's {@code .npz} archives: zips of named arrays, stored or deflated.
 *
 * <p>What {@link Npy} says of dtypes, devices, streams, atomic writes and errors holds here too.
 * Names are without {@code .npy}, and members that don't end so are passed over. An archive that
 * would inflate to more than 1 GiB, and more than 256 times its size, is refused as a zip bomb.
 */
public final class Npz {
  private static final String READ = "Npz.read";
  private static final String WRITE = "Npz.write";
  private static final String COMPRESS = "Npz.writeCompressed";

  /** More than an npy header of Tenon's ever has. */
  private static final int HEADER_BYTES = 512;

  private Npz() {}

  /** Reads all arrays, into a new map in the archive's order. */
  public static Map<String, Tensor> read(Path file) throws IOException {
    return TensorFiles.readAll(TensorFiles.open(READ, file), FileNatives::readNpz);
  }

  /** As {@link #read(Path)}, with the path as text. */
  public static Map<String, Tensor> read(String file) throws IOException {
    return read(TensorFiles.path(READ, file));
  }

  /** Reads all arrays. The stream is first read to its end, into memory. */
  public static Map<String, Tensor> read(InputStream in) throws IOException {
    return TensorFiles.readAll(TensorFiles.open(READ, in), FileNatives::readNpz);
  }

  /**
   * Reads one array, and none of the others.
   *
   * @throws IOException also if no array has that name
   */
  public static Tensor read(Path file, String name) throws IOException {
    return TensorFiles.readOne(
        TensorFiles.text(READ, name, "the name"),
        TensorFiles.open(READ, file),
        FileNatives::readNpz);
  }

  /**
   * Reads one array. The stream is first read to its end, into memory.
   *
   * @throws IOException also if no array has that name
   */
  public static Tensor read(InputStream in, String name) throws IOException {
    return TensorFiles.readOne(
        TensorFiles.text(READ, name, "the name"), TensorFiles.open(READ, in), FileNatives::readNpz);
  }

  /** Writes a file atomically, uncompressed and in the map's order, like {@code numpy.savez}. */
  public static void write(Path file, Map<String, Tensor> tensors) throws IOException {
    TensorFiles.write(WRITE, file, NpzWriter.stored(members(WRITE, tensors)));
  }

  /** As {@link #write(Path, Map)}, with the path as text. */
  public static void write(String file, Map<String, Tensor> tensors) throws IOException {
    write(TensorFiles.path(WRITE, file), tensors);
  }

  /** Writes an uncompressed archive, and flushes the stream. */
  public static void write(OutputStream out, Map<String, Tensor> tensors) throws IOException {
    TensorFiles.write(WRITE, out, NpzWriter.stored(members(WRITE, tensors)));
  }

  /** Writes a file atomically, deflated, like {@code numpy.savez_compressed}. */
  public static void writeCompressed(Path file, Map<String, Tensor> tensors) throws IOException {
    TensorFiles.write(COMPRESS, file, deflated(tensors));
  }

  /** Writes a deflated archive, and flushes the stream. */
  public static void writeCompressed(OutputStream out, Map<String, Tensor> tensors)
      throws IOException {
    TensorFiles.write(COMPRESS, out, deflated(tensors));
  }

  private static Content deflated(Map<String, Tensor> tensors) {
    Map<String, Content> members = members(COMPRESS, tensors);
    double bytes = 0;
    for (Tensor tensor : tensors.values()) {
      bytes += HEADER_BYTES + (double) tensor.size() * tensor.dtype().byteSize();
    }
    return NpzWriter.deflated(members, bytes);
  }

  private static Map<String, Content> members(String op, Map<String, Tensor> tensors) {
    Map<String, Content> members = new LinkedHashMap<>();
    for (Map.Entry<String, Tensor> entry : TensorFiles.checked(op, tensors).entrySet()) {
      String name = entry.getKey();
      if (name.getBytes(UTF_8).length > NpzWriter.MAX_NAME_BYTES) {
        throw new IllegalArgumentException(
            op + ": a name is longer than the limit of " + NpzWriter.MAX_NAME_BYTES + " bytes");
      } else if (name.indexOf('\0') >= 0 || name.startsWith("__MACOSX/")) {
        throw new IllegalArgumentException(op + ": readers of zips would lose the name " + name);
      } else if (tensors.containsKey(name + ".npy")) {
        throw new IllegalArgumentException(
            op + ": NumPy would give the array " + name + " for the name " + name + ".npy too");
      }
      members.put(name, Npy.content(op, entry.getValue(), "the tensor " + name));
    }
    return members;
  }
}
