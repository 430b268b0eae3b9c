package dev.tenon.internal.jni;

/** The native methods of {@code mutables.rs}. Indices cross as they do for the op table. */
public final class MutableNatives extends Natives {
  private MutableNatives() {}

  /** Returns a new handle. */
  public static native long copyOf(long tensor);

  /** Returns the dtype's code, the device's number, and then the shape. */
  public static native long[] describe(long id);

  /** Returns a tensor of the present elements. */
  public static native long snapshot(long id);

  /** Returns a copy of what the indices select. */
  public static native long get(long id, long[] tensors, long[] words);

  /** Takes the values, and then the indices. */
  public static native void update(long id, long[] tensors, long[] words, boolean add);

  /** As {@link #update}, for one position of the first axis. */
  public static native void setRow(long id, long values, long position);

  /** Adds positions at the end of an axis. */
  public static native void append(long id, long values, int axis);

  /** Drops positions from the end of an axis. */
  public static native void truncate(long id, int axis, long size);

  /** Returns the bits of one element, as {@code float64} or {@code int64}. */
  public static native long element(long id, int dtype, long[] index);

  /** Takes the bits of a {@code float64} or an {@code int64}. */
  public static native void setElement(long id, int dtype, long bits, long[] index);
}
