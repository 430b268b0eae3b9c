package dev.tenon;

import java.util.List;

/** The result of {@link Tensor#uniqueAll}. */
public final class Unique extends Results {
  Unique(List<Tensor> tensors) {
    super(tensors, "values", "indices", "inverseIndices", "counts");
  }

  /** Returns the distinct values, ascending. */
  public Tensor values() {
    return tensors.get(0);
  }

  /** Returns the row-major position at which each first occurs. */
  public Tensor indices() {
    return tensors.get(1);
  }

  /** Returns which of the values each element is, in the input's shape. */
  public Tensor inverseIndices() {
    return tensors.get(2);
  }

  /** Returns how often each occurs. */
  public Tensor counts() {
    return tensors.get(3);
  }
}
