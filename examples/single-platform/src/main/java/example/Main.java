package example;

import dev.tenon.Tensor;
import java.util.Arrays;

/** Takes square roots. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    try (Tensor x = Tensor.of(new float[] {1, 4, 9});
        Tensor result = x.sqrt()) {
      System.out.println(Arrays.toString(result.toFloatArray()));
    }
  }
}
