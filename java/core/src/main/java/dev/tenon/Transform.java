package dev.tenon;

import dev.tenon.Ops.Norm;

/**
 * The options of a Fourier transform in {@link Fft}, as in {@code
 * Transform.defaults().axes(0).sizes(512).normOrtho()}. Immutable.
 */
public final class Transform {
  private static final Transform DEFAULTS = new Transform(new long[0], new int[0], Norm.BACKWARD);

  final long[] sizes;
  final int[] axes;
  final Norm norm;

  private Transform(long[] sizes, int[] axes, Norm norm) {
    this.sizes = sizes;
    this.axes = axes;
    this.norm = norm;
  }

  /**
   * Returns the options for the last axis, or for all axes in the transforms whose names end in
   * {@code n}. The inverse transform is divided by the length, and the forward one is not scaled.
   */
  public static Transform defaults() {
    return DEFAULTS;
  }

  /** Sets the axis, or for the transforms whose names end in {@code n} the axes. */
  public Transform axes(int... axes) {
    if (Checks.given(axes, "axes", "the array of axes").length == 0) {
      throw new IllegalArgumentException("axes: needs at least one axis");
    }
    return new Transform(sizes, axes.clone(), norm);
  }

  /**
   * Sets the length of the signal along each axis. The input is cut, or padded with zeros, to fit.
   * Without {@link #axes}, these are for the last axes. Over several axes, -1 is the input's size.
   */
  public Transform sizes(long... sizes) {
    return new Transform(Checks.copy(sizes, "sizes"), axes, norm);
  }

  /** Divides both directions by the root of the length, so that a transform keeps the norm. */
  public Transform normOrtho() {
    return new Transform(sizes, axes, Norm.ORTHO);
  }

  /** Divides the forward transform by the length, and leaves the inverse one unscaled. */
  public Transform normForward() {
    return new Transform(sizes, axes, Norm.FORWARD);
  }
}
