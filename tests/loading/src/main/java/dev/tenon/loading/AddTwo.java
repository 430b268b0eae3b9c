package dev.tenon.loading;

import dev.tenon.DType;
import dev.tenon.Tensor;
import java.util.ArrayList;
import java.util.List;

/** The smallest real use of Tenon. */
public final class AddTwo {
  /** Never closed, as an application keeps a model's weights. */
  private static final List<Tensor> SUMS = new ArrayList<>();

  private AddTwo() {}

  public static void main(String[] arguments) {
    add(2);
  }

  /** Adds two tensors of this size, and checks the sum. */
  public static void add(int size) {
    Tensor sum = Tensor.arange(size).add(Tensor.ones(DType.FLOAT32, size));
    SUMS.add(sum);
    if (sum.getDouble(-1) != size) {
      throw new AssertionError(sum);
    }
  }
}
