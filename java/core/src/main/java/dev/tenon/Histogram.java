package dev.tenon;

import java.util.List;

/** The result of {@link Tensor#histogram()}. */
public final class Histogram extends Results {
  Histogram(List<Tensor> tensors) {
    super(tensors, "counts", "edges");
  }

  /** Returns the {@code int64} count of each bin. */
  public Tensor counts() {
    return tensors.get(0);
  }

  /**
   * Returns the edges, which are one more than the bins. A bin includes its left edge, and the last
   * includes its right one too.
   */
  public Tensor edges() {
    return tensors.get(1);
  }
}
