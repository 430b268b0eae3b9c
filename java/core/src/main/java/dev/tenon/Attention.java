package dev.tenon;

import dev.tenon.Ops.Causal;
import org.jspecify.annotations.Nullable;

/** The options of attention, as in {@code Attention.defaults().mask(m).causal()}. Immutable. */
public final class Attention {
  private static final Attention DEFAULTS = new Attention(null, Causal.NO, null);

  final @Nullable Tensor mask;
  final Causal causal;

  /** Null for the default. */
  final @Nullable Double scale;

  private Attention(@Nullable Tensor mask, Causal causal, @Nullable Double scale) {
    this.mask = mask;
    this.causal = causal;
    this.scale = scale;
  }

  /** Returns no mask, and a scale of one over the square root of the size of a query. */
  public static Attention defaults() {
    return DEFAULTS;
  }

  /**
   * Sets a mask that broadcasts to {@code [.., queries, keys]}. A {@code bool} one is true where a
   * key takes part, and a float one is added to the scores.
   */
  public Attention mask(Tensor mask) {
    return new Attention(Checks.given(mask, "mask", "the tensor"), causal, scale);
  }

  /** Lets query {@code i} see keys {@code 0} to {@code i} only, as well as any mask. */
  public Attention causal() {
    return new Attention(mask, Causal.UPPER_LEFT, scale);
  }

  /**
   * As {@link #causal}, for queries that are the last of the keys' positions, as over a cache: the
   * last query sees all keys, and each one before it sees one fewer.
   */
  public Attention causalLowerRight() {
    return new Attention(mask, Causal.LOWER_RIGHT, scale);
  }

  /** Sets the factor of the scores. */
  public Attention scale(double scale) {
    return new Attention(mask, causal, Checks.number(scale, "scale"));
  }
}
