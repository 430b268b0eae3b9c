package dev.tenon;

/**
 * The options of a convolution, as in {@code Conv.defaults().stride(2).padding(1)}. Each takes one
 * number for all spatial axes, or one for each. Immutable.
 */
public final class Conv {
  private static final Conv DEFAULTS =
      new Conv(new long[] {1}, new long[] {0}, new long[] {1}, 1, new long[] {0});

  final long[] stride;
  final long[] padding;
  final long[] dilation;
  final long groups;
  final long[] outputPadding;

  private Conv(long[] stride, long[] padding, long[] dilation, long groups, long[] outputPadding) {
    this.stride = stride;
    this.padding = padding;
    this.dilation = dilation;
    this.groups = groups;
    this.outputPadding = outputPadding;
  }

  /** Returns stride 1, no padding, dilation 1 and one group. */
  public static Conv defaults() {
    return DEFAULTS;
  }

  /** Sets how far the kernel moves at each step. */
  public Conv stride(long... stride) {
    return new Conv(Checks.copy(stride, "stride"), padding, dilation, groups, outputPadding);
  }

  /** Sets how many zeros are added on both sides. */
  public Conv padding(long... padding) {
    return new Conv(stride, Checks.copy(padding, "padding"), dilation, groups, outputPadding);
  }

  /** Sets the distance between the kernel's elements. */
  public Conv dilation(long... dilation) {
    return new Conv(stride, padding, Checks.copy(dilation, "dilation"), groups, outputPadding);
  }

  /** Splits the channels into groups, each convolved with its own share of the filters. */
  public Conv groups(long groups) {
    return new Conv(stride, padding, dilation, groups, outputPadding);
  }

  /**
   * Sets how many rows and columns {@link Nn#convTranspose2d} adds at the end. With a stride,
   * several sizes convolve to the same one, and this chooses among them.
   */
  public Conv outputPadding(long... outputPadding) {
    return new Conv(stride, padding, dilation, groups, Checks.copy(outputPadding, "outputPadding"));
  }

  /** For a convolution that is not transposed. */
  static void checkPlain(Conv options, String op) {
    for (long extra : Checks.given(options, op, "the options").outputPadding) {
      if (extra != 0) {
        throw new IllegalArgumentException(op + ": outputPadding is for convTranspose2d alone");
      }
    }
  }
}
