package dev.tenon;

/** How {@link Tensor#pad} extends a tensor: with zeros, unless told otherwise. Immutable. */
public final class Padding {
  // The modes, as assembly.rs numbers them.
  private static final int CONSTANT = 0;
  private static final int EDGE = 1;
  private static final int REFLECT = 2;
  private static final int SYMMETRIC = 3;
  private static final int WRAP = 4;

  private final long[] widths;
  private final int mode;
  private final Number value;

  private Padding(long[] widths, int mode, Number value) {
    this.widths = widths;
    this.mode = mode;
    this.value = value;
  }

  /**
   * Returns padding of these widths: before and after the first axis, then the second, and so on
   * for each axis; or one such pair for all axes.
   */
  public static Padding of(long... widths) {
    return new Padding(Checks.given(widths, "Padding.of", "the widths").clone(), CONSTANT, 0L);
  }

  /** Pads with an integer. */
  public Padding constant(long value) {
    return new Padding(widths, CONSTANT, value);
  }

  /** Pads with a number. */
  public Padding constant(double value) {
    return new Padding(widths, CONSTANT, value);
  }

  /** Repeats the edge: {@code a a | a b c | c c}. */
  public Padding edge() {
    return new Padding(widths, EDGE, 0L);
  }

  /** Mirrors about the edge: {@code c b | a b c | b a}. */
  public Padding reflect() {
    return new Padding(widths, REFLECT, 0L);
  }

  /** Mirrors with the edge: {@code b a | a b c | c b}. */
  public Padding symmetric() {
    return new Padding(widths, SYMMETRIC, 0L);
  }

  /** Starts again from the other end: {@code b c | a b c | a b}. */
  public Padding wrap() {
    return new Padding(widths, WRAP, 0L);
  }

  Call writeTo(Call call) {
    call.integers(widths).integer(mode);
    return value instanceof Long
        ? call.scalar(value.longValue())
        : call.scalar(value.doubleValue());
  }
}
