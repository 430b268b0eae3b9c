package dev.tenon;

import dev.tenon.internal.jni.DataNatives;
import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.load.NativeLoader;
import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntFunction;

/**
 * A tensor's elements as one run on the CPU, while they are copied from or to Java. It is written
 * or read in order, one primitive array after another: of the dtype's width, or of raw bytes. A
 * complex element is its two parts in turn.
 */
final class HostData implements AutoCloseable {
  /** JVMs refuse arrays a little short of {@code Integer.MAX_VALUE}. */
  static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  private final DType dtype;
  private long id;
  private long byteOffset;

  private HostData(long id, DType dtype) {
    this.id = id;
    this.dtype = dtype;
  }

  /** Starts a tensor of this shape. */
  static HostData writing(String op, DType dtype, long[] shape) {
    NativeLoader.ensureLoaded();
    return new HostData(
        DataNatives.allocate(op, dtype.code(), Checks.given(shape, op, "the shape")), dtype);
  }

  /** Starts a tensor of {@code count} elements. With no shape, it has one axis. */
  static HostData writing(String op, DType dtype, long[] shape, long count) {
    NativeLoader.ensureLoaded();
    long[] sizes = Checks.given(shape, op, "the shape").length == 0 ? new long[] {count} : shape;
    return new HostData(DataNatives.allocateFor(op, dtype.code(), sizes, count), dtype);
  }

  /** Starts to read a tensor, converted to {@code dtype}. */
  static HostData reading(Tensor tensor, DType dtype) {
    try {
      return new HostData(DataNatives.stage(Operands.id("copyTo", tensor), dtype.code()), dtype);
    } finally {
      Reference.reachabilityFence(tensor);
    }
  }

  /** With no shape, the tensor has one axis. */
  static Tensor fromArray(Object array, DType dtype, long[] shape) {
    int length = Array.getLength(Checks.given(array, "of", "the array"));
    try (HostData data = writing("of", dtype, shape, elementsIn(length, dtype))) {
      data.write(array, 0, length);
      return data.finish();
    }
  }

  /** From an array of {@code own} floats, as any dtype. For a complex one, they are its parts. */
  static Tensor fromFloats(Object array, DType own, DType dtype, long[] shape) {
    boolean arePairs = Checks.given(dtype, "of", "the dtype").isComplex();
    try (Tensor read = fromArray(array, arePairs ? complexOf(own) : own, shape)) {
      return read.astype(dtype);
    }
  }

  static long elementsIn(int numbers, DType dtype) {
    if (dtype.isComplex() && numbers % 2 != 0) {
      throw new IllegalArgumentException(
          "of: each complex element takes two numbers, but there are " + numbers);
    }
    return dtype.isComplex() ? numbers / 2 : numbers;
  }

  private static DType complexOf(DType part) {
    return part == DType.FLOAT32 ? DType.COMPLEX64 : DType.COMPLEX128;
  }

  /** What a tensor is read as, for an array or a buffer of {@code target}. */
  static DType readAs(Tensor tensor, DType target) {
    return target.isFloating() && tensor.dtype().isComplex() ? complexOf(target) : target;
  }

  /** How many Java numbers the elements take, when they are read as {@code dtype}. */
  static long numbersIn(Tensor tensor, DType dtype) {
    return tensor.size() * (dtype.isComplex() ? 2 : 1);
  }

  private static int arrayLength(Tensor tensor, DType target, String op) {
    long length = numbersIn(Operands.live(op, tensor, "the tensor"), readAs(tensor, target));
    if (length > MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          op
              + ": "
              + length
              + " elements are too many for a Java array; take slices of the tensor");
    }
    return (int) length;
  }

  static <A> A toArray(Tensor tensor, DType target, A array) {
    DType dtype = readAs(Operands.live("copyTo", tensor, "the tensor"), target);
    int room = Array.getLength(Checks.given(array, "copyTo", "the array"));
    int length = fitting(numbersIn(tensor, dtype), room);
    try (HostData data = reading(tensor, dtype)) {
      data.read(array, 0, length);
      return array;
    }
  }

  /** Returns a new array of all the elements. */
  static <A> A toNewArray(Tensor tensor, DType target, String op, IntFunction<A> allocate) {
    return toArray(tensor, target, allocate.apply(arrayLength(tensor, target, op)));
  }

  static int fitting(long needed, int room) {
    if (needed > room) {
      throw new IllegalArgumentException(
          "copyTo: needs room for " + needed + " elements, but has it for " + room);
    }
    return (int) needed;
  }

  long byteSize() {
    return TensorNatives.length(id) * dtype.byteSize();
  }

  void write(Object array, int start, int count) {
    DataNatives.write(id, byteOffset, array, start, count);
    advance(array, count);
  }

  void read(Object array, int start, int count) {
    DataNatives.read(id, byteOffset, array, start, count);
    advance(array, count);
  }

  /** Returns the next numbers, in place. The buffer must not be used once this is closed. */
  ByteBuffer nextToWrite(int count) {
    return advanced(DataNatives.toWrite(id, byteOffset, count * dtype.part().byteSize()));
  }

  /** As {@link #nextToWrite}, for reading only. */
  ByteBuffer nextToRead(int count) {
    return advanced(DataNatives.toRead(id, byteOffset, count * dtype.part().byteSize()));
  }

  private ByteBuffer advanced(ByteBuffer bytes) {
    byteOffset += bytes.capacity();
    return bytes.order(ByteOrder.nativeOrder());
  }

  /** Returns the tensor, once every element has been written. */
  Tensor finish() {
    long written = id;
    id = 0;
    return Tensor.adopt(written);
  }

  @Override
  public void close() {
    if (id != 0) {
      TensorNatives.free(id);
    }
  }

  private void advance(Object array, long count) {
    byteOffset += array instanceof byte[] ? count : count * dtype.part().byteSize();
  }
}
