package example;

import dev.tenon.Tensor;
import java.util.Arrays;

/** Squares a matrix. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    try (Tensor x = Tensor.of(new float[] {1, 2, 3, 4}, 2, 2);
        Tensor result = x.matmul(x)) {
      System.out.println(Arrays.toString(result.toFloatArray()));
    }
  }
}
