package dev.tenon.formats;

import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;

/** Writes this many MiB of noise over a file, in each format given, and prints what happens. */
final class Overwrite {
  private Overwrite() {}

  public static void main(String[] arguments) {
    byte[] noise = new byte[1 << 20];
    new Random(1).nextBytes(noise);
    Tensor tensor = Tensor.of(noise).broadcastTo(Long.parseLong(arguments[1]), noise.length);
    for (int i = 2; i < arguments.length; i++) {
      try {
        Format.valueOf(arguments[i]).write(Path.of(arguments[0]), tensor);
        System.out.println("written");
      } catch (IOException e) {
        System.out.println(e);
      }
    }
  }
}
