package dev.tenon;

/**
 * How {@link Nn#resize} resamples, as in {@code Resize.linear(224, 224).antialias()}. The sizes are
 * those of the last axes. The results are those of PyTorch's {@code interpolate}. Immutable.
 */
public final class Resize {
  // The modes, as vision.rs numbers them.
  private static final int NEAREST = 0;
  private static final int LINEAR = 1;
  private static final int CUBIC = 2;

  private final long[] sizes;
  private final int mode;
  private final boolean alignCorners;
  private final boolean antialias;

  private Resize(long[] sizes, int mode, boolean alignCorners, boolean antialias) {
    this.sizes = sizes;
    this.mode = mode;
    this.alignCorners = alignCorners;
    this.antialias = antialias;
  }

  /** Takes, for position {@code i}, the element at {@code floor(i * old / new)}. */
  public static Resize nearest(long... sizes) {
    return new Resize(Checks.copy(sizes, "nearest"), NEAREST, false, false);
  }

  /** Interpolates linearly along each axis: bilinear, for two. */
  public static Resize linear(long... sizes) {
    return new Resize(Checks.copy(sizes, "linear"), LINEAR, false, false);
  }

  /** Interpolates with a cubic along each axis: bicubic, for two. */
  public static Resize cubic(long... sizes) {
    return new Resize(Checks.copy(sizes, "cubic"), CUBIC, false, false);
  }

  /** Lines up the centres of the corner elements, rather than their outer edges. */
  public Resize alignCorners() {
    return new Resize(sizes, mode, true, antialias);
  }

  /** Widens the filter when shrinking, as Pillow does. Not with {@link #alignCorners}. */
  public Resize antialias() {
    return new Resize(sizes, mode, alignCorners, true);
  }

  Call writeTo(Call call) {
    return call.shape(sizes).integer(mode).flag(alignCorners).flag(antialias);
  }
}
