package dev.tenon;

/**
 * Discrete Fourier transforms, of any length. The axes that are not transformed are a batch.
 *
 * <pre>{@code
 * Tensor strength = Fft.rfft(signal).abs();
 * Tensor hertz = Fft.rfftfreq(signal.size(-1), 1.0 / 44_100);
 * }</pre>
 *
 * <p>A transform computes in the precision of its input: {@code float32} and the half types give
 * {@code complex64}, and {@code float64} and integers {@code complex128}. That of a tensor on a GPU
 * is computed on the CPU.
 */
public final class Fft {
  private Fft() {}

  /** Returns the spectrum along the last axis. */
  public static Tensor fft(Tensor x) {
    return fft(x, Transform.defaults());
  }

  /** As {@link #fft(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor fft(Tensor x, Transform options) {
    return Ops.fft(x, options);
  }

  /** Returns the signal that has this spectrum along the last axis. */
  public static Tensor ifft(Tensor x) {
    return ifft(x, Transform.defaults());
  }

  /** As {@link #ifft(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor ifft(Tensor x, Transform options) {
    return Ops.ifft(x, options);
  }

  /** Returns the spectrum over all axes. */
  public static Tensor fftn(Tensor x) {
    return fftn(x, Transform.defaults());
  }

  /** As {@link #fftn(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor fftn(Tensor x, Transform options) {
    return Ops.fftn(x, options);
  }

  /** Returns the signal that has this spectrum over all axes. */
  public static Tensor ifftn(Tensor x) {
    return ifftn(x, Transform.defaults());
  }

  /** As {@link #ifftn(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor ifftn(Tensor x, Transform options) {
    return Ops.ifftn(x, options);
  }

  /**
   * Returns the first {@code n / 2 + 1} frequencies of a real signal of length {@code n}, along the
   * last axis. The rest mirror them.
   */
  public static Tensor rfft(Tensor x) {
    return rfft(x, Transform.defaults());
  }

  /** As {@link #rfft(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor rfft(Tensor x, Transform options) {
    return Ops.rfft(x, options);
  }

  /**
   * Returns the real signal whose {@link #rfft} this is. Its length is even, unless {@link
   * Transform#sizes} gives it.
   */
  public static Tensor irfft(Tensor x) {
    return irfft(x, Transform.defaults());
  }

  /** As {@link #irfft(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor irfft(Tensor x, Transform options) {
    return Ops.irfft(x, options);
  }

  /** Returns the spectrum of a real signal over all axes, with the last cut as by {@link #rfft}. */
  public static Tensor rfftn(Tensor x) {
    return rfftn(x, Transform.defaults());
  }

  /** As {@link #rfftn(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor rfftn(Tensor x, Transform options) {
    return Ops.rfftn(x, options);
  }

  /**
   * Returns the real signal whose {@link #rfftn} this is. Its last size is as for {@link #irfft}.
   */
  public static Tensor irfftn(Tensor x) {
    return irfftn(x, Transform.defaults());
  }

  /** As {@link #irfftn(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor irfftn(Tensor x, Transform options) {
    return Ops.irfftn(x, options);
  }

  /**
   * Returns the real spectrum of a signal with Hermitian symmetry, from the first half of that
   * signal. Its length is as for {@link #irfft}.
   */
  public static Tensor hfft(Tensor x) {
    return hfft(x, Transform.defaults());
  }

  /** As {@link #hfft(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor hfft(Tensor x, Transform options) {
    return Ops.hfft(x, options);
  }

  /** Returns the first half of the Hermitian signal that has this real spectrum. */
  public static Tensor ihfft(Tensor x) {
    return ihfft(x, Transform.defaults());
  }

  /** As {@link #ihfft(Tensor)}, with other axes, sizes or scaling. */
  public static Tensor ihfft(Tensor x, Transform options) {
    return Ops.ihfft(x, options);
  }

  /**
   * Returns the frequency of each element that {@link #fft} gives for a signal of this length, in
   * cycles for each sample, as {@code float64}.
   */
  public static Tensor fftfreq(long length) {
    return fftfreq(length, 1);
  }

  /** As {@link #fftfreq(long)}, for samples that are {@code spacing} apart: seconds give hertz. */
  public static Tensor fftfreq(long length, double spacing) {
    return fftfreq(Device.cpu(), DType.FLOAT64, length, spacing);
  }

  /** As {@link #fftfreq(long, double)}, made on {@code device} in a float dtype. */
  public static Tensor fftfreq(Device device, DType dtype, long length, double spacing) {
    return Ops.fftfreq(device, dtype, length, spacing);
  }

  /**
   * Returns the frequency of each element that {@link #rfft} gives for a signal of this length, in
   * cycles for each sample, as {@code float64}.
   */
  public static Tensor rfftfreq(long length) {
    return rfftfreq(length, 1);
  }

  /** As {@link #rfftfreq(long)}, for samples that are {@code spacing} apart: seconds give hertz. */
  public static Tensor rfftfreq(long length, double spacing) {
    return rfftfreq(Device.cpu(), DType.FLOAT64, length, spacing);
  }

  /** As {@link #rfftfreq(long, double)}, made on {@code device} in a float dtype. */
  public static Tensor rfftfreq(Device device, DType dtype, long length, double spacing) {
    return Ops.rfftfreq(device, dtype, length, spacing);
  }

  /** Returns a spectrum with frequency 0 moved to the middle of each axis. */
  public static Tensor fftshift(Tensor x) {
    return fftshift(x, Axes.all());
  }

  /** As {@link #fftshift(Tensor)}, over some axes. */
  public static Tensor fftshift(Tensor x, Axes axes) {
    return Ops.fftshift(x, axes);
  }

  /** Undoes {@link #fftshift}, over all axes. */
  public static Tensor ifftshift(Tensor x) {
    return ifftshift(x, Axes.all());
  }

  /** As {@link #ifftshift(Tensor)}, over some axes. */
  public static Tensor ifftshift(Tensor x, Axes axes) {
    return Ops.ifftshift(x, axes);
  }
}
