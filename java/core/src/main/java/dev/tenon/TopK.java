package dev.tenon;

import java.util.List;

/** The result of {@link Tensor#topK}. */
public final class TopK extends Results {
  TopK(List<Tensor> tensors) {
    super(tensors, "values", "indices");
  }

  /** Returns the values, best first. */
  public Tensor values() {
    return tensors.get(0);
  }

  /** Returns their {@code int64} positions along the axis. */
  public Tensor indices() {
    return tensors.get(1);
  }
}
