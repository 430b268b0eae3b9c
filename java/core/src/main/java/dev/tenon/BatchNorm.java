package dev.tenon;

import java.util.List;

/** The result of {@link Nn#batchNormTraining}. */
public final class BatchNorm extends Results {
  BatchNorm(List<Tensor> tensors) {
    super(tensors, "output", "mean", "variance");
  }

  /** Returns the normalised batch. */
  public Tensor output() {
    return tensors.get(0);
  }

  /** Returns the new running mean, which has no gradient. */
  public Tensor mean() {
    return tensors.get(1);
  }

  /** Returns the new running variance, which has no gradient. */
  public Tensor variance() {
    return tensors.get(2);
  }
}
