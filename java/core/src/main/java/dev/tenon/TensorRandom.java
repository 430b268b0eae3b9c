package dev.tenon;

import java.util.concurrent.atomic.AtomicLong;

/**
 * A seeded source of random tensors, on the counter-based generator Philox. Each call takes the
 * next stream of the seed, so the same calls in the same order give the same tensors for any number
 * of threads and on any device, but for the rounding of {@link #normal}. They are not NumPy's
 * numbers, and not for cryptography. Safe to share between threads.
 */
public final class TensorRandom {
  private final long seed;
  private final AtomicLong streams;
  private final Device device;

  private TensorRandom(long seed, AtomicLong streams, Device device) {
    this.seed = seed;
    this.streams = streams;
    this.device = device;
  }

  /** Returns a new source that makes its tensors on the CPU. */
  public static TensorRandom seeded(long seed) {
    return new TensorRandom(seed, Draws.newCounter(), Device.cpu());
  }

  /** Returns a view of this source, advancing with it, that makes its tensors on a device. */
  public TensorRandom on(Device device) {
    return new TensorRandom(seed, streams, Checks.given(device, "on", "the device"));
  }

  /** As {@link #uniform(DType, long...)}, in {@code float64}. */
  public Tensor uniform(long... shape) {
    return uniform(DType.FLOAT64, shape);
  }

  /** Returns floats spread evenly from 0 up to, but not including, 1. */
  public Tensor uniform(DType dtype, long... shape) {
    return Ops.uniform(device, seed, nextStream(), dtype, shape);
  }

  /** As {@link #normal(DType, long...)}, in {@code float64}. */
  public Tensor normal(long... shape) {
    return normal(DType.FLOAT64, shape);
  }

  /** Returns floats from the normal distribution with mean 0 and variance 1. */
  public Tensor normal(DType dtype, long... shape) {
    return Ops.normal(device, seed, nextStream(), dtype, shape);
  }

  /** Returns integers spread evenly from {@code low} up to, but not including, {@code high}. */
  public Tensor integers(DType dtype, long[] shape, long low, long high) {
    return Ops.integers(device, seed, nextStream(), dtype, shape, low, high);
  }

  /** Returns the {@code int64} numbers from 0 up to {@code count}, shuffled. */
  public Tensor permutation(long count) {
    return Ops.permutation(device, seed, nextStream(), count);
  }

  @Override
  public String toString() {
    return "TensorRandom(seed=" + seed + ", " + device + ")";
  }

  Tensor dropout(Tensor x, double probability) {
    return Ops.dropout(x, probability, seed, nextStream());
  }

  private long nextStream() {
    return Draws.next(streams);
  }
}
