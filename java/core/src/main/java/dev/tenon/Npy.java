package dev.tenon;

import dev.tenon.internal.files.Content;
import dev.tenon.internal.files.Destination;
import dev.tenon.internal.jni.FileNatives;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.nio.file.Path;

/**
 * Reads and writes NumPy's {@code .npy} files, which hold one array each.
 *
 * <p>Versions 1 to 3 are read, in either byte order and in C or Fortran order. A tensor that was
 * read is on the CPU, and no longer depends on its file. A tensor on any device can be written, of
 * any dtype but {@link DType#BFLOAT16}, which NumPy lacks. Streams are never closed.
 *
 * <p>A file that is damaged, or that holds pickled or structured data, gives an {@link IOException}
 * that names the file and the cause.
 */
public final class Npy {
  private static final String READ = "Npy.read";
  private static final String WRITE = "Npy.write";

  private Npy() {}

  /**
   * Reads the array in a file, or the first if it holds several.
   *
   * @throws java.nio.file.NoSuchFileException if there is no such file
   */
  public static Tensor read(Path file) throws IOException {
    return Tensor.adopt(TensorFiles.open(READ, file).read(FileNatives::readNpy));
  }

  /** As {@link #read(Path)}, with the path as text. */
  public static Tensor read(String file) throws IOException {
    return read(TensorFiles.path(READ, file));
  }

  /**
   * Reads one array, and leaves the stream just after it, where the next may begin.
   *
   * @throws java.io.EOFException if the stream is already at its end
   */
  public static Tensor read(InputStream in) throws IOException {
    return Tensor.adopt(TensorFiles.open(READ, in).read(FileNatives::readNpy));
  }

  /**
   * Writes a file atomically: after any failure, an earlier file of that name is still whole. The
   * new one gets its permissions, and a symbolic link is followed. No extension is added.
   */
  public static void write(Path file, Tensor tensor) throws IOException {
    TensorFiles.write(WRITE, file, content(WRITE, tensor, "the tensor"));
  }

  /** As {@link #write(Path, Tensor)}, with the path as text. */
  public static void write(String file, Tensor tensor) throws IOException {
    write(TensorFiles.path(WRITE, file), tensor);
  }

  /** Writes one array, and flushes the stream. */
  public static void write(OutputStream out, Tensor tensor) throws IOException {
    TensorFiles.write(WRITE, out, content(WRITE, tensor, "the tensor"));
  }

  static Content content(String op, Tensor tensor, String what) {
    if (Operands.live(op, tensor, what).dtype() == DType.BFLOAT16) {
      String fix = "convert it with astype(DType.FLOAT32), or use Safetensors";
      throw new IllegalArgumentException(
          op + ": " + what + " is bfloat16, which NumPy lacks; " + fix);
    }
    return out -> {
      try {
        Destination.write(out, to -> FileNatives.writeNpy(to, Operands.id("Npy.write", tensor)));
      } finally {
        Reference.reachabilityFence(tensor);
      }
    };
  }
}
