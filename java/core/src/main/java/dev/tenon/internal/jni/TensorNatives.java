package dev.tenon.internal.jni;

import org.jspecify.annotations.Nullable;

/**
 * The native methods of {@code tensors.rs}. A tensor crosses as the id of its handle, and each id
 * that comes back is the caller's to free. Dtypes cross as ordinals.
 */
public final class TensorNatives extends Natives {
  private TensorNatives() {}

  /** Runs a unary op. */
  public static native long unary(int op, long x);

  /** Runs a binary op. */
  public static native long binary(int op, long a, long b);

  /** Runs a binary op with the bits of a {@code long} or a {@code double}. */
  public static native long binaryScalar(int op, long a, int dtype, long bits);

  /** Runs a general op that gives one tensor. */
  public static native long call(int op, long[] tensors, long[] words);

  /** Runs a general op that gives any number of tensors. */
  public static native long[] callForMany(int op, long[] tensors, long[] words);

  /** Returns the name of a general op. */
  public static native String opName(int op);

  /** Frees a handle, unless it is stale. Returns a summary of its tensor, which isn't negative. */
  public static native long free(long x);

  /** Returns the dtype and the shape in a summary, if it has them. */
  public static native @Nullable String describeFreed(long summary);

  /** Returns the sizes of the axes. */
  public static native long[] shape(long x);

  /** Returns the number of axes. */
  public static native int rank(long x);

  /** Returns the number of elements. */
  public static native long length(long x);

  /** Returns the size of an axis, which may count from the end. */
  public static native long size(long x, int axis);

  /** Returns the dtype. */
  public static native int dtype(long x);

  /** Returns the id of the device. */
  public static native int device(long x);

  /** Returns the text of {@code toString}. */
  public static native String text(long x, int precision, int width, int threshold);

  /** Returns the dtype that holds all of these. */
  public static native int promote(long[] dtypes);

  /** Returns the shape to which both broadcast. */
  public static native long[] broadcastShapes(long[] a, long[] b);

  /** Returns the bytes held, pooled and allowed on a device. */
  public static native long[] memory(int device);

  /** Waits for a device's work. */
  public static native void synchronize(int device);
}
