package example;

import dev.tenon.Tensor;
import java.util.Arrays;

/** Sums the columns of a matrix. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    try (Tensor x = Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
        Tensor result = x.sum(0)) {
      System.out.println(Arrays.toString(result.toFloatArray()));
    }
  }
}
