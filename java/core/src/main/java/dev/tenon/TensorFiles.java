package dev.tenon;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.internal.files.AtomicFile;
import dev.tenon.internal.files.Content;
import dev.tenon.internal.files.Origin;
import dev.tenon.internal.load.NativeLoader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What {@link Npy}, {@link Npz} and {@link Safetensors} share. Each {@code op} is for messages. */
final class TensorFiles {
  /** The library's limit for reading. */
  private static final int MAX_TENSORS = 1 << 20;

  private TensorFiles() {}

  static Path path(String op, String file) {
    return Path.of(Checks.given(file, op, "the file"));
  }

  static Origin open(String op, Path file) throws IOException {
    return Origin.of(Checks.given(file, op, "the file"));
  }

  static Origin open(String op, InputStream in) {
    return Origin.of(Checks.given(in, op, "the stream"));
  }

  static void write(String op, Path file, Content content) throws IOException {
    AtomicFile.write(Checks.given(file, op, "the file"), content);
  }

  static void write(String op, OutputStream out, Content content) throws IOException {
    content.writeTo(Checks.given(out, op, "the stream"));
    out.flush();
  }

  static Map<String, Tensor> readAll(Origin origin, Reader reader) throws IOException {
    List<Tensor> tensors = new ArrayList<>();
    for (long id : origin.read(opened -> reader.read(opened, null))) {
      tensors.add(Tensor.adopt(id));
    }
    Map<String, Tensor> named = new LinkedHashMap<>();
    Iterator<String> names = origin.names().iterator();
    tensors.forEach(tensor -> named.put(names.next(), tensor));
    return named;
  }

  /** The name comes first, so that it is checked before a file is opened. */
  static Tensor readOne(String name, Origin origin, Reader reader) throws IOException {
    return Tensor.adopt(origin.read(opened -> reader.read(opened, name))[0]);
  }

  /** Copies the caller's map, and refuses what is wrong with it before a byte is written. */
  static Map<String, Tensor> checked(String op, Map<String, Tensor> tensors) {
    NativeLoader.ensureLoaded();
    Map<String, Tensor> copy = new LinkedHashMap<>(Checks.given(tensors, op, "the map of tensors"));
    if (copy.size() > MAX_TENSORS) {
      throw new IllegalArgumentException(
          op + ": " + copy.size() + " tensors are more than the limit of " + MAX_TENSORS);
    }
    copy.forEach(
        (name, tensor) -> Operands.live(op, tensor, "the tensor " + text(op, name, "a name")));
    return copy;
  }

  /** Refuses a string that UTF-8 can't hold, and would change in silence. */
  static String text(String op, @Nullable String text, String what) {
    String given = Checks.given(text, op, what);
    if (!UTF_8.newEncoder().canEncode(given)) {
      throw new IllegalArgumentException(op + ": " + what + " has half of a surrogate pair");
    }
    return given;
  }

  /** A native method that reads all tensors, or only the one named. */
  interface Reader {
    long[] read(Object origin, @Nullable String only) throws IOException;
  }
}
