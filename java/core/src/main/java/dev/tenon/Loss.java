package dev.tenon;

import dev.tenon.Ops.Reduction;
import org.jspecify.annotations.Nullable;

/** The options of a loss, as in {@code Loss.defaults().ignoreLabel(-100).sum()}. Immutable. */
public final class Loss {
  private static final Loss DEFAULTS = new Loss(Reduction.MEAN, null, null, 0);

  final Reduction reduction;
  final @Nullable Tensor classWeights;
  final @Nullable Long ignoredLabel;
  final double smoothing;

  private Loss(
      Reduction reduction,
      @Nullable Tensor classWeights,
      @Nullable Long ignoredLabel,
      double smoothing) {
    this.reduction = reduction;
    this.classWeights = classWeights;
    this.ignoredLabel = ignoredLabel;
    this.smoothing = smoothing;
  }

  /** Returns the options for the mean of all losses. */
  public static Loss defaults() {
    return DEFAULTS;
  }

  /** Gives the sum of the losses. */
  public Loss sum() {
    return new Loss(Reduction.SUM, classWeights, ignoredLabel, smoothing);
  }

  /** Gives each loss. */
  public Loss unreduced() {
    return new Loss(Reduction.NONE, classWeights, ignoredLabel, smoothing);
  }

  /** Sets a weight for each class. A mean over labels then divides by the sum of their weights. */
  public Loss classWeights(Tensor weights) {
    return new Loss(
        reduction, Checks.given(weights, "classWeights", "the tensor"), ignoredLabel, smoothing);
  }

  /** Sets a label, such as that of padding, which has no loss and doesn't count in the mean. */
  public Loss ignoreLabel(long label) {
    return new Loss(reduction, classWeights, label, smoothing);
  }

  /** Spreads this share of each target, from 0 to 1, evenly over all classes. */
  public Loss labelSmoothing(double share) {
    return new Loss(reduction, classWeights, ignoredLabel, Checks.number(share, "labelSmoothing"));
  }

  /** For a loss that has no classes. */
  static Reduction reductionAlone(Loss options, String op) {
    Checks.given(options, op, "the options");
    if (options.classWeights != null || options.ignoredLabel != null || options.smoothing != 0) {
      throw new IllegalArgumentException(
          op + ": only crossEntropy and nllLoss take class weights, an ignored label or smoothing");
    }
    return options.reduction;
  }
}
