package dev.tenon.runtime;

import dev.tenon.DType;
import dev.tenon.NativeLoadError;
import dev.tenon.Tenon;
import dev.tenon.Tensor;

/**
 * Prints what the settings came to. If one is refused, sets it as its arguments say and goes on.
 */
public final class Configured {
  private Configured() {}

  public static void main(String[] arguments) {
    try {
      Tenon.load();
    } catch (NativeLoadError e) {
      System.out.println(String.valueOf(e.getMessage()).lines().findFirst().orElseThrow());
      System.setProperty(arguments[0], arguments[1]);
    }
    Tensor.ones(DType.FLOAT32, 1 << 22).exp().close();
    System.out.println("allowed " + Tenon.memory().bytesAllowed());
  }
}
