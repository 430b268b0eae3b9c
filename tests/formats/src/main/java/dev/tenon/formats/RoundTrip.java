package dev.tenon.formats;

import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Writes, replaces and reads each format under a name that isn't ASCII, from the best device. */
final class RoundTrip {
  private RoundTrip() {}

  public static void main(String[] arguments) throws IOException {
    // Beyond Windows' old limit of 260 characters.
    Path folder = Path.of(arguments[0], "größe 重み 🙂", "d".repeat(150), "e".repeat(150));
    Files.createDirectories(folder);
    long rows = Long.parseLong(arguments[1]);
    Tensor host = Tensor.arange(DType.INT32, 0, rows * 8, 1).reshape(rows, 8);
    Tensor moved = host.to(Device.best());
    for (Format format : Format.values()) {
      Path file = folder.resolve("данные." + format);
      try {
        throw new AssertionError("read " + format.read(file));
      } catch (NoSuchFileException expected) {
        format.write(file, moved.matrixTranspose());
      }
      Tensor first = format.read(file);
      format.write(file, moved.slice(0, 1, rows));
      boolean same =
          first.arrayEqual(host.matrixTranspose())
              && format.read(file).arrayEqual(host.slice(0, 1, rows));
      System.out.println(format + " " + same);
    }
    try (Stream<Path> files = Files.list(folder)) {
      System.out.println(files.count() + " files from " + moved.device());
    }
  }
}
