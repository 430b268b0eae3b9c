package dev.tenon;

/**
 * The options of a convolution, as in {@code Conv.defaults().stride(2).padding(1)}. Each takes one
 * number for all spatial axes, or one for each. Immutable.
 */
public final class Conv {
  private static final Conv DEFAULTS =
      new Conv(new long[] {1}, new long[] {0}, new long[] {1}, 1, new long[] {0}, false);

  final long[] stride;
  final long[] padding;
  final long[] dilation;
  final long groups;
  final long[] outputPadding;
  final boolean winograd;

  private Conv(
      long[] stride,
      long[] padding,
      long[] dilation,
      long groups,
      long[] outputPadding,
      boolean winograd) {
    this.stride = stride;
    this.padding = padding;
    this.dilation = dilation;
    this.groups = groups;
    this.outputPadding = outputPadding;
    this.winograd = winograd;
  }

  /** Returns stride 1, no padding, dilation 1 and one group. */
  public static Conv defaults() {
    return DEFAULTS;
  }

  /** Sets how far the kernel moves at each step. */
  public Conv stride(long... stride) {
    return new Conv(
        Checks.copy(stride, "stride"), padding, dilation, groups, outputPadding, winograd);
  }

  /** Sets how many zeros are added on both sides. */
  public Conv padding(long... padding) {
    return new Conv(
        stride, Checks.copy(padding, "padding"), dilation, groups, outputPadding, winograd);
  }

  /** Sets the distance between the kernel's elements. */
  public Conv dilation(long... dilation) {
    return new Conv(
        stride, padding, Checks.copy(dilation, "dilation"), groups, outputPadding, winograd);
  }

  /** Splits the channels into groups, each convolved with its own share of the filters. */
  public Conv groups(long groups) {
    return new Conv(stride, padding, dilation, groups, outputPadding, winograd);
  }

  /**
   * Sets how many rows and columns {@link Nn#convTranspose2d} adds at the end. With a stride,
   * several sizes convolve to the same one, and this chooses among them.
   */
  public Conv outputPadding(long... outputPadding) {
    return new Conv(
        stride, padding, dilation, groups, Checks.copy(outputPadding, "outputPadding"), winograd);
  }

  /**
   * Lets {@link Nn#conv2d} use Winograd's method, which is up to twice as fast for 3 x 3 kernels of
   * many channels on the CPU. Each result then has a rounding error in proportion to the largest
   * products of any pixel in its window with any weight of the kernel, so a result that should be 0
   * may not be. That suits a trained network, but not a masked or an identity kernel.
   */
  public Conv winograd() {
    return new Conv(stride, padding, dilation, groups, outputPadding, true);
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
