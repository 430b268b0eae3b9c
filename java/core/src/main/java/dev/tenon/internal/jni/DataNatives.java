package dev.tenon.internal.jni;

import java.nio.ByteBuffer;

/** The native methods of {@code data.rs}, which copy elements between arrays and tensors. */
public final class DataNatives extends Natives {
  private DataNatives() {}

  /** Returns a CPU tensor with unspecified elements, for the caller to write in full. */
  public static native long allocate(String op, int dtype, long[] shape);

  /** As {@link #allocate}, for a shape that must hold {@code count} elements. */
  public static native long allocateFor(String op, int dtype, long[] shape, long count);

  /** Returns a tensor's elements, converted, as one run on the CPU for {@link #read}. */
  public static native long stage(long x, int dtype);

  /** Returns one element, converted to {@code int64} or {@code float64}, as bits. */
  public static native long element(String op, long x, int dtype, long[] index);

  /** Returns the only element, converted to {@code int64} or {@code float64}, as bits. */
  public static native long item(String op, long x, int dtype);

  /** Overwrites elements of a tensor that nothing else shares, from a row-major position on. */
  public static native void overwrite(long target, long start, long values);

  /** Copies part of a primitive array over bytes of a tensor that nothing else shares. */
  public static void write(long x, long byteOffset, Object array, int start, int count) {
    copyIn(x, byteOffset, array, descriptor(array), start, count);
  }

  /** Copies bytes of a staged tensor into part of a primitive array. */
  public static void read(long x, long byteOffset, Object array, int start, int count) {
    copyOut(x, byteOffset, array, descriptor(array), start, count);
  }

  /** The library trusts this letter to be the array's element type, so it is read off the array. */
  private static int descriptor(Object array) {
    String name = array.getClass().getName();
    return name.length() == 2 && name.charAt(0) == '[' ? name.charAt(1) : '?';
  }

  /** Returns some bytes of a tensor that is being filled. They are valid until it is freed. */
  public static native ByteBuffer toWrite(long x, long offset, int bytes);

  /** Returns some bytes of a staged tensor, which must not be written. */
  public static native ByteBuffer toRead(long x, long offset, int bytes);

  private static native void copyIn(
      long x, long byteOffset, Object array, int descriptor, int start, int count);

  private static native void copyOut(
      long x, long byteOffset, Object array, int descriptor, int start, int count);
}
