package dev.tenon.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.internal.Json;
import dev.tenon.internal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The JSON file that says which shard of a checkpoint holds each tensor. */
public final class ShardIndex {
  /** As for the header of one safetensors file. */
  private static final int MAX_BYTES = 100_000_000;

  private static final int MAX_SHOWN_CHARS = 100;
  private static final int MAX_SHOWN_NAMES = 8;

  /** What names no file, or may lead out of the folder on some system. */
  private static final Pattern NOT_INSIDE = Pattern.compile("^$|^/|[\\\\:]|(^|/)\\.[. ]+(/|$)");

  private final Path file;
  private final Map<String, Path> shards = new LinkedHashMap<>();
  private final Map<String, String> metadata = new LinkedHashMap<>();

  private ShardIndex(Path file) {
    this.file = file;
  }

  /** Returns whether a file is named as an index is, and is not safetensors under such a name. */
  public static boolean isOne(Path file) throws IOException {
    if (!file.toString().toLowerCase(Locale.ROOT).endsWith(".json")) {
      return false;
    } else if (!Files.isRegularFile(file)) {
      return true;
    }
    try (InputStream in = Files.newInputStream(file)) {
      // Safetensors starts with a length of eight bytes, whose upper half is zero, and a brace.
      byte[] start = Arrays.copyOf(in.readNBytes(9), 9);
      return !Arrays.equals(start, 4, 9, new byte[] {0, 0, 0, 0, '{'}, 0, 5);
    }
  }

  /** Reads and checks an index, but opens none of its shards. */
  public static ShardIndex read(Path file) throws IOException {
    ShardIndex index = new ShardIndex(file);
    try {
      index.fill(Json.object(index.parse(index.text()), "the index of a checkpoint"));
    } catch (IllegalArgumentException e) {
      throw index.fault(String.valueOf(e.getMessage()));
    }
    return index;
  }

  /** Returns the names of the tensors, in the index's order. */
  public Set<String> names() {
    return shards.keySet();
  }

  /** Returns the index's own metadata, in which a value that is no string is given as JSON. */
  public Map<String, String> metadata() {
    return metadata;
  }

  /** Returns each shard with the names of its tensors, once all of them are found. */
  public Map<Path, List<String>> byShard() throws IOException {
    Map<Path, List<String>> groups = new LinkedHashMap<>();
    shards.forEach(
        (name, shard) -> groups.computeIfAbsent(shard, it -> new ArrayList<>()).add(name));
    for (List<String> names : groups.values()) {
      shardOf(names.get(0));
    }
    return groups;
  }

  /** Returns the file that should hold a tensor. */
  public Path shardOf(String name) throws IOException {
    Path shard = shards.get(name);
    if (shard == null) {
      String held =
          names().stream()
              .limit(MAX_SHOWN_NAMES)
              .map(ShardIndex::show)
              .collect(Collectors.joining(", "));
      int rest = shards.size() - MAX_SHOWN_NAMES;
      String listed = shards.isEmpty() ? "none" : held + (rest > 0 ? " and " + rest + " more" : "");
      throw fault("no tensor is named " + show(name) + "; it lists " + listed);
    } else if (Files.notExists(shard)) {
      String reason = "no such file, though " + file + " names it as the shard of " + show(name);
      throw new NoSuchFileException(Text.escape(shard.toString()), null, reason);
    }
    return shard;
  }

  /** Returns the error for a tensor that its shard doesn't hold. */
  public IOException lacking(Path shard, String name) {
    String place = Text.escape(shard.toString());
    return fault("it puts " + show(name) + " in " + place + ", which has no such tensor");
  }

  private String text() throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw Port.naming(file, e);
    }
    if (bytes.length > MAX_BYTES) {
      throw fault("it is larger than the limit of " + MAX_BYTES + " bytes for an index");
    }
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return text.startsWith("\uFEFF") ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      throw fault("the index of a checkpoint must be JSON in UTF-8, and this is not UTF-8");
    }
  }

  private @Nullable Object parse(String text) throws IOException {
    try {
      return Json.parse(text);
    } catch (IllegalArgumentException e) {
      // The start shows a web page or a Git LFS pointer for what it is.
      throw fault(
          e.getMessage() + (text.isEmpty() ? "; it is empty" : "; it begins " + show(text)));
    }
  }

  private void fill(Map<String, @Nullable Object> fields) throws IOException {
    if (!fields.containsKey("weight_map")) {
      throw fault("not the index of a checkpoint: it has no weight_map");
    }
    for (var entry : Json.object(fields.get("weight_map"), "weight_map").entrySet()) {
      shards.put(entry.getKey(), resolve(entry.getKey(), entry.getValue()));
    }
    if (fields.get("metadata") != null) {
      Json.object(fields.get("metadata"), "metadata")
          .forEach(
              (key, it) -> metadata.put(key, it instanceof String ? (String) it : Json.write(it)));
    }
  }

  /** Links are not followed here: in Hugging Face's cache, each leads to a folder of blobs. */
  private Path resolve(String name, @Nullable Object shard) throws IOException {
    String wanted = "the name of a file in the index's folder, or below it";
    if (shard instanceof String && !NOT_INSIDE.matcher((String) shard).find()) {
      try {
        return file.resolveSibling(file.getFileSystem().getPath((String) shard).normalize());
      } catch (InvalidPathException e) {
        wanted = "a name that this system allows";
      }
    }
    throw fault("the shard of " + show(name) + " is " + show(shard) + ", but must be " + wanted);
  }

  private static String show(@Nullable Object value) {
    String json = Json.write(value);
    return json.length() > MAX_SHOWN_CHARS ? json.substring(0, MAX_SHOWN_CHARS) + "..." : json;
  }

  private IOException fault(String why) {
    return new IOException(file + ": " + why);
  }
}
