package dev.tenon;

import static dev.tenon.Operands.id;

import dev.tenon.Ops.Binary;
import dev.tenon.Ops.Unary;
import dev.tenon.internal.jni.DataNatives;
import dev.tenon.internal.jni.MutableNatives;
import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.load.NativeLoader;
import dev.tenon.internal.memory.Handle;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An immutable array with any number of axes, in native memory, and safe to share between threads.
 *
 * <p>Ops have the names of the Python array API standard, in camelCase, and give NumPy 2's answers:
 * shapes broadcast, dtypes promote, and a negative axis or position counts from the end. A Java
 * number never widens a tensor of its own kind, so {@code float32 + 1.0} is {@code float32}.
 *
 * <p>An array or a buffer of floats or doubles holds each complex element as its real and its
 * imaginary part, in turn. No other conversion drops an imaginary part: it is an error.
 *
 * <p>Every op returns a new tensor, to be freed by {@link #close}, by a {@link Scope}, or else
 * after garbage collection. {@code equals} is identity; {@link #arrayEqual} and {@link #allClose}
 * compare values.
 *
 * <p>Any method throws {@link IllegalArgumentException} for a bad argument, null included, {@link
 * IllegalStateException} for a closed tensor, and {@link TensorMemoryException} when its result
 * doesn't fit. A deserialized tensor is on the CPU, and in no scope.
 */
public final class Tensor implements AutoCloseable, Iterable<Tensor>, Serializable {
  private static final long serialVersionUID = 1;

  /** Null only in a copy made by a serializer that goes by fields. */
  private final transient @Nullable Handle handle;

  private Tensor(long id) {
    Handle tracked = Handle.track(this, id);
    handle = tracked;
    Scope.enlist(tracked);
  }

  /** Takes over a handle that the library has returned. */
  static Tensor adopt(long id) {
    return new Tensor(id);
  }

  Handle handle() {
    if (handle == null) {
      throw new IllegalStateException(
          "the tensor has no elements: a serializer copied it field by field."
              + " Use Java serialization for tensors (in Kryo, JavaSerializer)");
    }
    return handle;
  }

  // From Java

  /**
   * Copies an array, in row-major order, into a {@code bool} tensor. With no shape, it has one
   * axis.
   */
  public static Tensor of(boolean[] values, long... shape) {
    return HostData.fromArray(values, DType.BOOL, shape);
  }

  /**
   * Copies an array, in row-major order, into an {@code int8} tensor. With no shape, it has one
   * axis.
   */
  public static Tensor of(byte[] values, long... shape) {
    return HostData.fromArray(values, DType.INT8, shape);
  }

  /**
   * Copies an array, in row-major order, into an {@code int16} tensor. With no shape, it has one
   * axis.
   */
  public static Tensor of(short[] values, long... shape) {
    return HostData.fromArray(values, DType.INT16, shape);
  }

  /**
   * Copies an array, in row-major order, into an {@code int32} tensor. With no shape, it has one
   * axis.
   */
  public static Tensor of(int[] values, long... shape) {
    return HostData.fromArray(values, DType.INT32, shape);
  }

  /**
   * Copies an array, in row-major order, into an {@code int64} tensor. With no shape, it has one
   * axis.
   */
  public static Tensor of(long[] values, long... shape) {
    return HostData.fromArray(values, DType.INT64, shape);
  }

  /**
   * Copies an array, in row-major order, into a {@code float32} tensor. With no shape, it has one
   * axis.
   */
  public static Tensor of(float[] values, long... shape) {
    return HostData.fromArray(values, DType.FLOAT32, shape);
  }

  /**
   * Copies an array, in row-major order, into a {@code float64} tensor. With no shape, it has one
   * axis.
   */
  public static Tensor of(double[] values, long... shape) {
    return HostData.fromArray(values, DType.FLOAT64, shape);
  }

  /**
   * Copies an array into a tensor of any dtype, converted as by {@link #astype}. For a complex
   * dtype, the array holds the real and the imaginary part of each element in turn.
   */
  public static Tensor of(float[] values, DType dtype, long... shape) {
    return HostData.fromFloats(values, DType.FLOAT32, dtype, shape);
  }

  /**
   * Copies an array into a tensor of any dtype, converted as by {@link #astype}. For a complex
   * dtype, the array holds the real and the imaginary part of each element in turn.
   */
  public static Tensor of(double[] values, DType dtype, long... shape) {
    return HostData.fromFloats(values, DType.FLOAT64, dtype, shape);
  }

  /** Copies a buffer's remaining elements into an {@code int16} tensor, and leaves its position. */
  public static Tensor of(ShortBuffer values, long... shape) {
    return NioBuffers.toTensor(values, DType.INT16, shape);
  }

  /** Copies a buffer's remaining elements into an {@code int32} tensor, and leaves its position. */
  public static Tensor of(IntBuffer values, long... shape) {
    return NioBuffers.toTensor(values, DType.INT32, shape);
  }

  /** Copies a buffer's remaining elements into an {@code int64} tensor, and leaves its position. */
  public static Tensor of(LongBuffer values, long... shape) {
    return NioBuffers.toTensor(values, DType.INT64, shape);
  }

  /**
   * Copies a buffer's remaining elements into a {@code float32} tensor, and leaves its position.
   */
  public static Tensor of(FloatBuffer values, long... shape) {
    return NioBuffers.toTensor(values, DType.FLOAT32, shape);
  }

  /**
   * Copies a buffer's remaining elements into a {@code float64} tensor, and leaves its position.
   */
  public static Tensor of(DoubleBuffer values, long... shape) {
    return NioBuffers.toTensor(values, DType.FLOAT64, shape);
  }

  /**
   * Copies a buffer's remaining bytes as elements of any dtype, in the buffer's byte order
   * (big-endian, unless set), and leaves its position.
   */
  public static Tensor of(ByteBuffer bytes, DType dtype, long... shape) {
    return NioBuffers.bytesToTensor(bytes, dtype, shape);
  }

  /** Returns these numbers as an {@code int64} vector: {@code Tensor.of(1, 2, 3)}. */
  public static Tensor of(long... values) {
    return of(values, new long[0]);
  }

  /** Returns these numbers as a {@code float32} vector: {@code Tensor.of(1f, 2f)}. */
  public static Tensor of(float... values) {
    return of(values, new long[0]);
  }

  /** Returns these numbers as a {@code float64} vector: {@code Tensor.of(1.0, 2.5)}. */
  public static Tensor of(double... values) {
    return of(values, new long[0]);
  }

  /** As {@link #fromNested}, for an array of rows, such as a {@code double[][]}. */
  public static Tensor of(Object[] rows) {
    return NestedArrays.toTensor("of", rows);
  }

  /**
   * Copies arrays or lists that are nested evenly, such as a {@code float[][]} or a {@code
   * List<List<Double>>}. The dtype is that of the Java type. Boxed numbers of several types
   * promote.
   */
  public static Tensor fromNested(Object arrays) {
    return NestedArrays.toTensor("fromNested", arrays);
  }

  /** Returns a {@code bool} tensor with no axes. */
  public static Tensor scalar(boolean value) {
    return Ops.full(Device.cpu(), DType.BOOL, new long[0], Scalar.of(value));
  }

  /** Returns an {@code int32} tensor with no axes. */
  public static Tensor scalar(int value) {
    return Ops.full(Device.cpu(), DType.INT32, new long[0], Scalar.of(value));
  }

  /** Returns an {@code int64} tensor with no axes. */
  public static Tensor scalar(long value) {
    return Ops.full(Device.cpu(), DType.INT64, new long[0], Scalar.of(value));
  }

  /** Returns a {@code float32} tensor with no axes. */
  public static Tensor scalar(float value) {
    return Ops.full(Device.cpu(), DType.FLOAT32, new long[0], Scalar.of(value));
  }

  /** Returns a {@code float64} tensor with no axes. */
  public static Tensor scalar(double value) {
    return Ops.full(Device.cpu(), DType.FLOAT64, new long[0], Scalar.of(value));
  }

  /**
   * Returns a tensor with no axes, on this device, of the dtype that the number takes beside this
   * tensor. {@code x.scalarLike(1).subtract(x)} is NumPy's {@code 1 - x}.
   */
  public Tensor scalarLike(long value) {
    return Ops.scalarLike(this, Scalar.of(value));
  }

  /**
   * Returns a tensor with no axes, on this device, of the dtype that the number takes beside this
   * tensor. {@code x.scalarLike(1).subtract(x)} is NumPy's {@code 1 - x}.
   */
  public Tensor scalarLike(double value) {
    return Ops.scalarLike(this, Scalar.of(value));
  }

  /** Returns a builder of zeros, to be filled in place. */
  public static TensorBuilder builder(DType dtype, long... shape) {
    return new TensorBuilder(dtype, shape);
  }

  // Creation, on the CPU unless on a device or like another tensor

  /** Returns {@code float64} zeros. */
  public static Tensor zeros(long... shape) {
    return zeros(DType.FLOAT64, shape);
  }

  /** Returns a tensor of zeros. With no shape, it has no axes. */
  public static Tensor zeros(DType dtype, long... shape) {
    return zeros(Device.cpu(), dtype, shape);
  }

  /** As {@link #zeros(DType, long...)}, made on {@code device}. */
  public static Tensor zeros(Device device, DType dtype, long... shape) {
    return full(device, dtype, shape, 0);
  }

  /** Returns zeros of this shape, dtype and device. */
  public Tensor zerosLike() {
    return fullLike(0);
  }

  /** Returns {@code float64} ones. */
  public static Tensor ones(long... shape) {
    return ones(DType.FLOAT64, shape);
  }

  /** Returns a tensor of ones. With no shape, it has no axes. */
  public static Tensor ones(DType dtype, long... shape) {
    return ones(Device.cpu(), dtype, shape);
  }

  /** As {@link #ones(DType, long...)}, made on {@code device}. */
  public static Tensor ones(Device device, DType dtype, long... shape) {
    return full(device, dtype, shape, 1);
  }

  /** Returns ones of this shape, dtype and device. */
  public Tensor onesLike() {
    return fullLike(1);
  }

  /** Returns {@link #zeros}, since a tensor never changes. To fill one, see {@link #builder}. */
  public static Tensor empty(DType dtype, long... shape) {
    return empty(Device.cpu(), dtype, shape);
  }

  /** As {@link #empty(DType, long...)}, made on {@code device}. */
  public static Tensor empty(Device device, DType dtype, long... shape) {
    return zeros(device, dtype, shape);
  }

  /** Returns {@link #zerosLike}, since a tensor never changes. */
  public Tensor emptyLike() {
    return zerosLike();
  }

  /** Returns a tensor with one value throughout, which must be in the dtype's range. */
  public static Tensor full(DType dtype, long[] shape, long value) {
    return full(Device.cpu(), dtype, shape, value);
  }

  /** As {@link #full(DType, long[], long)}, made on {@code device}. */
  public static Tensor full(Device device, DType dtype, long[] shape, long value) {
    return Ops.full(device, dtype, shape, Scalar.of(value));
  }

  /** Returns a tensor with one value throughout, which must be in the dtype's range. */
  public static Tensor full(DType dtype, long[] shape, double value) {
    return full(Device.cpu(), dtype, shape, value);
  }

  /** As {@link #full(DType, long[], double)}, made on {@code device}. */
  public static Tensor full(Device device, DType dtype, long[] shape, double value) {
    return Ops.full(device, dtype, shape, Scalar.of(value));
  }

  /** Returns one value throughout, in this shape, dtype and device. */
  public Tensor fullLike(long value) {
    return Ops.full(device(), dtype(), shape(), Scalar.of(value));
  }

  /** Returns one value throughout, in this shape, dtype and device. */
  public Tensor fullLike(double value) {
    return Ops.full(device(), dtype(), shape(), Scalar.of(value));
  }

  /** Returns the {@code int64} numbers from 0 up to, but not including, {@code stop}. */
  public static Tensor arange(long stop) {
    return arange(0, stop, 1);
  }

  /**
   * Returns the {@code int64} numbers from {@code start} up to, but not including, {@code stop}.
   */
  public static Tensor arange(long start, long stop) {
    return arange(start, stop, 1);
  }

  /** Returns {@code start, start + step, ..}, short of {@code stop}, as {@code int64}. */
  public static Tensor arange(long start, long stop, long step) {
    return arange(DType.INT64, start, stop, step);
  }

  /** Returns {@code start, start + step, ..}, short of {@code stop}. */
  public static Tensor arange(DType dtype, long start, long stop, long step) {
    return arange(Device.cpu(), dtype, start, stop, step);
  }

  /** As {@link #arange(DType, long, long, long)}, made on {@code device}. */
  public static Tensor arange(Device device, DType dtype, long start, long stop, long step) {
    return Ops.arange(device, dtype, Scalar.of(start), Scalar.of(stop), Scalar.of(step));
  }

  /** Returns {@code start, start + step, ..}, short of {@code stop}, as {@code float64}. */
  public static Tensor arange(double start, double stop, double step) {
    return arange(DType.FLOAT64, start, stop, step);
  }

  /** Returns {@code start, start + step, ..}, short of {@code stop}. */
  public static Tensor arange(DType dtype, double start, double stop, double step) {
    return arange(Device.cpu(), dtype, start, stop, step);
  }

  /** As {@link #arange(DType, double, double, double)}, made on {@code device}. */
  public static Tensor arange(Device device, DType dtype, double start, double stop, double step) {
    return Ops.arange(device, dtype, Scalar.of(start), Scalar.of(stop), Scalar.of(step));
  }

  /**
   * Returns evenly spaced {@code float64} numbers from {@code start} to {@code stop}, both
   * included.
   */
  public static Tensor linspace(double start, double stop, long count) {
    return linspace(DType.FLOAT64, start, stop, count, true);
  }

  /**
   * Returns evenly spaced numbers from {@code start} to {@code stop}, with it if {@code endpoint}.
   */
  public static Tensor linspace(
      DType dtype, double start, double stop, long count, boolean endpoint) {
    return linspace(Device.cpu(), dtype, start, stop, count, endpoint);
  }

  /** As {@link #linspace(DType, double, double, long, boolean)}, made on {@code device}. */
  public static Tensor linspace(
      Device device, DType dtype, double start, double stop, long count, boolean endpoint) {
    return Ops.linspace(device, dtype, start, stop, count, endpoint);
  }

  /** Returns a {@code float64} identity matrix. */
  public static Tensor eye(long size) {
    return eye(DType.FLOAT64, size);
  }

  /** Returns an identity matrix. */
  public static Tensor eye(DType dtype, long size) {
    return eye(dtype, size, size, 0);
  }

  /** Returns a matrix with ones on one diagonal; a positive offset is above the main one. */
  public static Tensor eye(DType dtype, long rows, long columns, long offset) {
    return eye(Device.cpu(), dtype, rows, columns, offset);
  }

  /** As {@link #eye(DType, long, long, long)}, made on {@code device}. */
  public static Tensor eye(Device device, DType dtype, long rows, long columns, long offset) {
    return Ops.eye(device, dtype, new long[] {rows, columns}, offset);
  }

  /** Returns coordinate grids as views, with the first vector along the columns ({@code "xy"}). */
  public static List<Tensor> meshgrid(Tensor... vectors) {
    return Ops.meshgrid(vectors, true);
  }

  /**
   * Returns coordinate grids as views, with vector {@code i} along axis {@code i} ({@code "ij"}).
   */
  public static List<Tensor> meshgridIj(Tensor... vectors) {
    return Ops.meshgrid(vectors, false);
  }

  /**
   * Returns the square matrix with this vector on its diagonal, or a view of the diagonal of this
   * matrix.
   */
  public Tensor diag() {
    return diag(0);
  }

  /** As {@link #diag()}, for another diagonal; a positive offset is above the main one. */
  public Tensor diag(long offset) {
    return Ops.diag(this, offset);
  }

  /** Returns the matrices in the last two axes with zeros above the main diagonal. */
  public Tensor tril() {
    return tril(0);
  }

  /**
   * Returns the matrices with zeros above one diagonal; a positive offset is above the main one.
   */
  public Tensor tril(long offset) {
    return Ops.tril(this, offset);
  }

  /** Returns the matrices in the last two axes with zeros below the main diagonal. */
  public Tensor triu() {
    return triu(0);
  }

  /**
   * Returns the matrices with zeros below one diagonal; a positive offset is above the main one.
   */
  public Tensor triu(long offset) {
    return Ops.triu(this, offset);
  }

  /**
   * Returns these integer labels with a new last axis that holds 1 at the label and 0 elsewhere.
   */
  public Tensor oneHot(long classes, DType dtype) {
    return Ops.oneHot(this, classes, dtype);
  }

  // Properties

  /** Returns the size of each axis, in a new array. */
  public long[] shape() {
    return alive(TensorNatives.shape(id("shape", this)));
  }

  /** Returns the number of axes. */
  public int ndim() {
    return (int) alive(TensorNatives.rank(id("ndim", this)));
  }

  /** Returns the number of elements. */
  public long size() {
    return alive(TensorNatives.length(id("size", this)));
  }

  /** Returns the size of one axis. */
  public long size(int axis) {
    return alive(TensorNatives.size(id("size", this), axis));
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return DType.fromCode((int) alive(TensorNatives.dtype(id("dtype", this))));
  }

  /** Returns the device that holds the elements. */
  public Device device() {
    return Device.fromId((int) alive(TensorNatives.device(id("device", this))));
  }

  // To Java, converted as by astype

  /** Returns the elements in row-major order, converted to {@code bool}. */
  public boolean[] toBooleanArray() {
    return HostData.toNewArray(this, DType.BOOL, "toBooleanArray", boolean[]::new);
  }

  /** Returns the elements in row-major order, converted to {@code int8}. */
  public byte[] toByteArray() {
    return HostData.toNewArray(this, DType.INT8, "toByteArray", byte[]::new);
  }

  /** Returns the elements in row-major order, converted to {@code int16}. */
  public short[] toShortArray() {
    return HostData.toNewArray(this, DType.INT16, "toShortArray", short[]::new);
  }

  /** Returns the elements in row-major order, converted to {@code int32}. */
  public int[] toIntArray() {
    return HostData.toNewArray(this, DType.INT32, "toIntArray", int[]::new);
  }

  /** Returns the elements in row-major order, converted to {@code int64}. */
  public long[] toLongArray() {
    return HostData.toNewArray(this, DType.INT64, "toLongArray", long[]::new);
  }

  /** Returns the elements in row-major order, converted to {@code float32}. */
  public float[] toFloatArray() {
    return HostData.toNewArray(this, DType.FLOAT32, "toFloatArray", float[]::new);
  }

  /** Returns the elements in row-major order, converted to {@code float64}. */
  public double[] toDoubleArray() {
    return HostData.toNewArray(this, DType.FLOAT64, "toDoubleArray", double[]::new);
  }

  /** Copies the elements, converted to {@code bool}, to the start of an array. */
  public void copyTo(boolean[] array) {
    HostData.toArray(this, DType.BOOL, array);
  }

  /** Copies the elements, converted to {@code int8}, to the start of an array. */
  public void copyTo(byte[] array) {
    HostData.toArray(this, DType.INT8, array);
  }

  /** Copies the elements, converted to {@code int16}, to the start of an array. */
  public void copyTo(short[] array) {
    HostData.toArray(this, DType.INT16, array);
  }

  /** Copies the elements, converted to {@code int32}, to the start of an array. */
  public void copyTo(int[] array) {
    HostData.toArray(this, DType.INT32, array);
  }

  /** Copies the elements, converted to {@code int64}, to the start of an array. */
  public void copyTo(long[] array) {
    HostData.toArray(this, DType.INT64, array);
  }

  /** Copies the elements, converted to {@code float32}, to the start of an array. */
  public void copyTo(float[] array) {
    HostData.toArray(this, DType.FLOAT32, array);
  }

  /** Copies the elements, converted to {@code float64}, to the start of an array. */
  public void copyTo(double[] array) {
    HostData.toArray(this, DType.FLOAT64, array);
  }

  /** Puts the elements, converted to {@code int16}, at a buffer's position, which advances. */
  public void copyTo(ShortBuffer buffer) {
    NioBuffers.fill(buffer, this, DType.INT16);
  }

  /** Puts the elements, converted to {@code int32}, at a buffer's position, which advances. */
  public void copyTo(IntBuffer buffer) {
    NioBuffers.fill(buffer, this, DType.INT32);
  }

  /** Puts the elements, converted to {@code int64}, at a buffer's position, which advances. */
  public void copyTo(LongBuffer buffer) {
    NioBuffers.fill(buffer, this, DType.INT64);
  }

  /** Puts the elements, converted to {@code float32}, at a buffer's position, which advances. */
  public void copyTo(FloatBuffer buffer) {
    NioBuffers.fill(buffer, this, DType.FLOAT32);
  }

  /** Puts the elements, converted to {@code float64}, at a buffer's position, which advances. */
  public void copyTo(DoubleBuffer buffer) {
    NioBuffers.fill(buffer, this, DType.FLOAT64);
  }

  /** Puts the elements' own bytes, in the buffer's byte order, at its position, which advances. */
  public void copyTo(ByteBuffer buffer) {
    NioBuffers.fillBytes(buffer, this);
  }

  /** Returns the only element. */
  public double doubleValue() {
    return Double.longBitsToDouble(
        alive(DataNatives.item("doubleValue", id("doubleValue", this), DType.FLOAT64.code())));
  }

  /** Returns the only element. A {@code uint64} keeps its bits, and a float loses its fraction. */
  public long longValue() {
    return alive(DataNatives.item("longValue", id("longValue", this), DType.INT64.code()));
  }

  /** Returns whether the only element is other than zero. */
  public boolean booleanValue() {
    return alive(DataNatives.item("booleanValue", id("booleanValue", this), DType.BOOL.code()))
        != 0;
  }

  /** Returns one element, given a position on each axis. For many, take an array. */
  public double getDouble(long... index) {
    return Double.longBitsToDouble(element("getDouble", DType.FLOAT64, index));
  }

  /** Returns one element, given a position on each axis, converted as by {@link #longValue}. */
  public long getLong(long... index) {
    return element("getLong", DType.INT64, index);
  }

  // Conversion

  /** Returns this tensor on a device: a copy, unless it is there already. */
  public Tensor to(Device device) {
    return Ops.to(this, device);
  }

  /**
   * Returns the same elements in compact storage of their own, so that a large base can be freed.
   */
  public Tensor copy() {
    return Ops.copy(this);
  }

  /** Returns a copy that can be changed in place. */
  public MutableTensor mutableCopy() {
    return new MutableTensor(alive(MutableNatives.copyOf(id("mutableCopy", this))));
  }

  /** Returns the same elements, as a constant to {@link Grad}. */
  public Tensor stopGradient() {
    return Ops.stopGradient(this);
  }

  /**
   * Converts the elements. Integers wrap. A float loses its fraction and saturates as an integer,
   * and NaN becomes 0. A complex tensor converts only to {@code bool} or another complex dtype.
   */
  public Tensor astype(DType dtype) {
    return Ops.astype(this, dtype);
  }

  // Complex numbers

  /** Returns {@code real + i * imag}, in the smallest complex dtype that holds both. */
  public static Tensor complex(Tensor real, Tensor imag) {
    return Ops.complex(real, imag);
  }

  /** Returns a view of the real parts. */
  public Tensor real() {
    return Ops.real(this);
  }

  /** Returns a view of the imaginary parts, or zeros for a real tensor. */
  public Tensor imag() {
    return Ops.imag(this);
  }

  /** Returns the complex conjugates. A real tensor is its own. */
  public Tensor conj() {
    return Ops.conj(this);
  }

  // Elementwise, on one tensor

  /** Returns the absolute values, which for complex numbers are real. */
  public Tensor abs() {
    return unary(Unary.ABS);
  }

  /** Returns {@code -x}. */
  public Tensor negative() {
    return unary(Unary.NEGATIVE);
  }

  /** Returns {@code +x}: the same values. */
  public Tensor positive() {
    return unary(Unary.POSITIVE);
  }

  /** Returns -1, 0 or 1 by the sign, and NaN for NaN. A complex {@code z} gives {@code z / |z|}. */
  public Tensor sign() {
    return unary(Unary.SIGN);
  }

  /** Returns whether the sign bit is set, as it is for -0.0. */
  public Tensor signbit() {
    return unary(Unary.SIGNBIT);
  }

  /** Returns {@code x * x}. */
  public Tensor square() {
    return unary(Unary.SQUARE);
  }

  /** Returns the square roots. */
  public Tensor sqrt() {
    return unary(Unary.SQRT);
  }

  /** Returns {@code 1 / x}, in {@code float64} for integers. */
  public Tensor reciprocal() {
    return unary(Unary.RECIPROCAL);
  }

  /** Returns the least whole numbers that are not less. */
  public Tensor ceil() {
    return unary(Unary.CEIL);
  }

  /** Returns the greatest whole numbers that are not greater. */
  public Tensor floor() {
    return unary(Unary.FLOOR);
  }

  /** Returns the nearest whole numbers, with ties to even. */
  public Tensor round() {
    return unary(Unary.ROUND);
  }

  /** Rounds to so many decimal places, with ties to even: -2 rounds to hundreds. */
  public Tensor round(int decimals) {
    return Ops.roundTo(this, decimals);
  }

  /** Returns the whole parts, rounded toward zero. */
  public Tensor trunc() {
    return unary(Unary.TRUNC);
  }

  /** Returns {@code e} to the power of each element. */
  public Tensor exp() {
    return unary(Unary.EXP);
  }

  /** Returns {@code exp(x) - 1}, accurate near zero. */
  public Tensor expm1() {
    return unary(Unary.EXPM1);
  }

  /** Returns the natural logarithms. */
  public Tensor log() {
    return unary(Unary.LOG);
  }

  /** Returns {@code log(1 + x)}, accurate near zero. */
  public Tensor log1p() {
    return unary(Unary.LOG1P);
  }

  /** Returns the logarithms to base 2. */
  public Tensor log2() {
    return unary(Unary.LOG2);
  }

  /** Returns the logarithms to base 10. */
  public Tensor log10() {
    return unary(Unary.LOG10);
  }

  /** Returns the sines of angles in radians. */
  public Tensor sin() {
    return unary(Unary.SIN);
  }

  /** Returns the cosines of angles in radians. */
  public Tensor cos() {
    return unary(Unary.COS);
  }

  /** Returns the tangents of angles in radians. */
  public Tensor tan() {
    return unary(Unary.TAN);
  }

  /** Returns the inverse sines, in radians. */
  public Tensor asin() {
    return unary(Unary.ASIN);
  }

  /** Returns the inverse cosines, in radians. */
  public Tensor acos() {
    return unary(Unary.ACOS);
  }

  /** Returns the inverse tangents, in radians. */
  public Tensor atan() {
    return unary(Unary.ATAN);
  }

  /** Returns the hyperbolic sines. */
  public Tensor sinh() {
    return unary(Unary.SINH);
  }

  /** Returns the hyperbolic cosines. */
  public Tensor cosh() {
    return unary(Unary.COSH);
  }

  /** Returns the hyperbolic tangents. */
  public Tensor tanh() {
    return unary(Unary.TANH);
  }

  /** Returns the inverse hyperbolic sines. */
  public Tensor asinh() {
    return unary(Unary.ASINH);
  }

  /** Returns the inverse hyperbolic cosines. */
  public Tensor acosh() {
    return unary(Unary.ACOSH);
  }

  /** Returns the inverse hyperbolic tangents. */
  public Tensor atanh() {
    return unary(Unary.ATANH);
  }

  /** Returns the error function of each element. */
  public Tensor erf() {
    return unary(Unary.ERF);
  }

  /** Returns whether each element is neither infinite nor NaN. */
  public Tensor isfinite() {
    return unary(Unary.ISFINITE);
  }

  /** Returns whether each element is infinite. */
  public Tensor isinf() {
    return unary(Unary.ISINF);
  }

  /** Returns whether each element is NaN. */
  public Tensor isnan() {
    return unary(Unary.ISNAN);
  }

  /** Returns whether each element is zero, or false. */
  public Tensor logicalNot() {
    return unary(Unary.LOGICAL_NOT);
  }

  /** Returns {@code ~x}, for integers and {@code bool}. */
  public Tensor bitwiseInvert() {
    return unary(Unary.BITWISE_INVERT);
  }

  // Elementwise, on two tensors that broadcast, or on a tensor and a number

  /** Returns {@code this + other}. */
  public Tensor add(Tensor other) {
    return binary(Binary.ADD, other);
  }

  /** Returns {@code this + other}. */
  public Tensor add(long other) {
    return binary(Binary.ADD, other);
  }

  /** Returns {@code this + other}. */
  public Tensor add(double other) {
    return binary(Binary.ADD, other);
  }

  /** Returns {@code this - other}. */
  public Tensor subtract(Tensor other) {
    return binary(Binary.SUBTRACT, other);
  }

  /** Returns {@code this - other}. */
  public Tensor subtract(long other) {
    return binary(Binary.SUBTRACT, other);
  }

  /** Returns {@code this - other}. */
  public Tensor subtract(double other) {
    return binary(Binary.SUBTRACT, other);
  }

  /** Returns {@code this * other}. */
  public Tensor multiply(Tensor other) {
    return binary(Binary.MULTIPLY, other);
  }

  /** Returns {@code this * other}. */
  public Tensor multiply(long other) {
    return binary(Binary.MULTIPLY, other);
  }

  /** Returns {@code this * other}. */
  public Tensor multiply(double other) {
    return binary(Binary.MULTIPLY, other);
  }

  /** Returns {@code this / other}, in {@code float64} for integers. */
  public Tensor divide(Tensor other) {
    return binary(Binary.DIVIDE, other);
  }

  /** Returns {@code this / other}, in {@code float64} for integers. */
  public Tensor divide(long other) {
    return binary(Binary.DIVIDE, other);
  }

  /** Returns {@code this / other}, in {@code float64} for integers. */
  public Tensor divide(double other) {
    return binary(Binary.DIVIDE, other);
  }

  /** Returns the quotient rounded down, which is 0 for an integer divided by 0. */
  public Tensor floorDivide(Tensor other) {
    return binary(Binary.FLOOR_DIVIDE, other);
  }

  /** Returns the quotient rounded down, which is 0 for an integer divided by 0. */
  public Tensor floorDivide(long other) {
    return binary(Binary.FLOOR_DIVIDE, other);
  }

  /** Returns the quotient rounded down, which is 0 for an integer divided by 0. */
  public Tensor floorDivide(double other) {
    return binary(Binary.FLOOR_DIVIDE, other);
  }

  /** Returns what {@code floorDivide} leaves, with the sign of {@code other}. */
  public Tensor remainder(Tensor other) {
    return binary(Binary.REMAINDER, other);
  }

  /** Returns what {@code floorDivide} leaves, with the sign of {@code other}. */
  public Tensor remainder(long other) {
    return binary(Binary.REMAINDER, other);
  }

  /** Returns what {@code floorDivide} leaves, with the sign of {@code other}. */
  public Tensor remainder(double other) {
    return binary(Binary.REMAINDER, other);
  }

  /** Returns this to the power of {@code other}, which for integers must not be negative. */
  public Tensor pow(Tensor other) {
    return binary(Binary.POW, other);
  }

  /** Returns this to the power of {@code other}, which for integers must not be negative. */
  public Tensor pow(long other) {
    return binary(Binary.POW, other);
  }

  /** Returns this to the power of {@code other}, which for integers must not be negative. */
  public Tensor pow(double other) {
    return binary(Binary.POW, other);
  }

  /** Returns the greater of each pair, or NaN if either is. */
  public Tensor maximum(Tensor other) {
    return binary(Binary.MAXIMUM, other);
  }

  /** Returns the greater of each pair, or NaN if either is. */
  public Tensor maximum(long other) {
    return binary(Binary.MAXIMUM, other);
  }

  /** Returns the greater of each pair, or NaN if either is. */
  public Tensor maximum(double other) {
    return binary(Binary.MAXIMUM, other);
  }

  /** Returns the lesser of each pair, or NaN if either is. */
  public Tensor minimum(Tensor other) {
    return binary(Binary.MINIMUM, other);
  }

  /** Returns the lesser of each pair, or NaN if either is. */
  public Tensor minimum(long other) {
    return binary(Binary.MINIMUM, other);
  }

  /** Returns the lesser of each pair, or NaN if either is. */
  public Tensor minimum(double other) {
    return binary(Binary.MINIMUM, other);
  }

  /** Returns {@code this == other}, as {@code bool}. */
  public Tensor equal(Tensor other) {
    return binary(Binary.EQUAL, other);
  }

  /** Returns {@code this == other}, as {@code bool}. */
  public Tensor equal(long other) {
    return binary(Binary.EQUAL, other);
  }

  /** Returns {@code this == other}, as {@code bool}. */
  public Tensor equal(double other) {
    return binary(Binary.EQUAL, other);
  }

  /** Returns {@code this != other}, as {@code bool}. */
  public Tensor notEqual(Tensor other) {
    return binary(Binary.NOT_EQUAL, other);
  }

  /** Returns {@code this != other}, as {@code bool}. */
  public Tensor notEqual(long other) {
    return binary(Binary.NOT_EQUAL, other);
  }

  /** Returns {@code this != other}, as {@code bool}. */
  public Tensor notEqual(double other) {
    return binary(Binary.NOT_EQUAL, other);
  }

  /** Returns {@code this < other}, as {@code bool}. */
  public Tensor less(Tensor other) {
    return binary(Binary.LESS, other);
  }

  /** Returns {@code this < other}, as {@code bool}. */
  public Tensor less(long other) {
    return binary(Binary.LESS, other);
  }

  /** Returns {@code this < other}, as {@code bool}. */
  public Tensor less(double other) {
    return binary(Binary.LESS, other);
  }

  /** Returns {@code this <= other}, as {@code bool}. */
  public Tensor lessEqual(Tensor other) {
    return binary(Binary.LESS_EQUAL, other);
  }

  /** Returns {@code this <= other}, as {@code bool}. */
  public Tensor lessEqual(long other) {
    return binary(Binary.LESS_EQUAL, other);
  }

  /** Returns {@code this <= other}, as {@code bool}. */
  public Tensor lessEqual(double other) {
    return binary(Binary.LESS_EQUAL, other);
  }

  /** Returns {@code this > other}, as {@code bool}. */
  public Tensor greater(Tensor other) {
    return binary(Binary.GREATER, other);
  }

  /** Returns {@code this > other}, as {@code bool}. */
  public Tensor greater(long other) {
    return binary(Binary.GREATER, other);
  }

  /** Returns {@code this > other}, as {@code bool}. */
  public Tensor greater(double other) {
    return binary(Binary.GREATER, other);
  }

  /** Returns {@code this >= other}, as {@code bool}. */
  public Tensor greaterEqual(Tensor other) {
    return binary(Binary.GREATER_EQUAL, other);
  }

  /** Returns {@code this >= other}, as {@code bool}. */
  public Tensor greaterEqual(long other) {
    return binary(Binary.GREATER_EQUAL, other);
  }

  /** Returns {@code this >= other}, as {@code bool}. */
  public Tensor greaterEqual(double other) {
    return binary(Binary.GREATER_EQUAL, other);
  }

  /** Returns whether both are other than zero. */
  public Tensor logicalAnd(Tensor other) {
    return binary(Binary.LOGICAL_AND, other);
  }

  /** Returns whether either is other than zero. */
  public Tensor logicalOr(Tensor other) {
    return binary(Binary.LOGICAL_OR, other);
  }

  /** Returns whether just one is other than zero. */
  public Tensor logicalXor(Tensor other) {
    return binary(Binary.LOGICAL_XOR, other);
  }

  /** Returns {@code this & other}. */
  public Tensor bitwiseAnd(Tensor other) {
    return binary(Binary.BITWISE_AND, other);
  }

  /** Returns {@code this & other}. */
  public Tensor bitwiseAnd(long other) {
    return binary(Binary.BITWISE_AND, other);
  }

  /** Returns {@code this | other}. */
  public Tensor bitwiseOr(Tensor other) {
    return binary(Binary.BITWISE_OR, other);
  }

  /** Returns {@code this | other}. */
  public Tensor bitwiseOr(long other) {
    return binary(Binary.BITWISE_OR, other);
  }

  /** Returns {@code this ^ other}. */
  public Tensor bitwiseXor(Tensor other) {
    return binary(Binary.BITWISE_XOR, other);
  }

  /** Returns {@code this ^ other}. */
  public Tensor bitwiseXor(long other) {
    return binary(Binary.BITWISE_XOR, other);
  }

  /** Returns {@code this << other}; a count of the whole width or more gives 0. */
  public Tensor bitwiseLeftShift(Tensor other) {
    return binary(Binary.BITWISE_LEFT_SHIFT, other);
  }

  /** Returns {@code this << other}; a count of the whole width or more gives 0. */
  public Tensor bitwiseLeftShift(long other) {
    return binary(Binary.BITWISE_LEFT_SHIFT, other);
  }

  /** Returns {@code this >> other}, which keeps the sign. */
  public Tensor bitwiseRightShift(Tensor other) {
    return binary(Binary.BITWISE_RIGHT_SHIFT, other);
  }

  /** Returns {@code this >> other}, which keeps the sign. */
  public Tensor bitwiseRightShift(long other) {
    return binary(Binary.BITWISE_RIGHT_SHIFT, other);
  }

  /** Returns the angle of the point with this as y and {@code other} as x. */
  public Tensor atan2(Tensor other) {
    return binary(Binary.ATAN2, other);
  }

  /** Returns the angle of the point with this as y and {@code other} as x. */
  public Tensor atan2(double other) {
    return binary(Binary.ATAN2, other);
  }

  /** Returns {@code sqrt(this * this + other * other)}, without overflow on the way. */
  public Tensor hypot(Tensor other) {
    return binary(Binary.HYPOT, other);
  }

  /** Returns {@code sqrt(this * this + other * other)}, without overflow on the way. */
  public Tensor hypot(double other) {
    return binary(Binary.HYPOT, other);
  }

  /** Returns these magnitudes with the signs of {@code other}. */
  public Tensor copysign(Tensor other) {
    return binary(Binary.COPYSIGN, other);
  }

  /** Returns these magnitudes with the signs of {@code other}. */
  public Tensor copysign(double other) {
    return binary(Binary.COPYSIGN, other);
  }

  /** Returns {@code log(exp(this) + exp(other))}, without overflow on the way. */
  public Tensor logaddexp(Tensor other) {
    return binary(Binary.LOGADDEXP, other);
  }

  /** Returns {@code log(exp(this) + exp(other))}, without overflow on the way. */
  public Tensor logaddexp(double other) {
    return binary(Binary.LOGADDEXP, other);
  }

  /** Returns the next float after each element in the direction of {@code other}. */
  public Tensor nextafter(Tensor other) {
    return binary(Binary.NEXTAFTER, other);
  }

  /** Returns the next float after each element in the direction of {@code other}. */
  public Tensor nextafter(double other) {
    return binary(Binary.NEXTAFTER, other);
  }

  /**
   * Returns {@code whenTrue} where this condition is other than zero, and {@code whenFalse}
   * elsewhere.
   */
  public Tensor where(Tensor whenTrue, Tensor whenFalse) {
    return Ops.where(this, whenTrue, whenFalse);
  }

  /** As {@link #where(Tensor, Tensor)}, with a number where the condition is zero. */
  public Tensor where(Tensor whenTrue, long whenFalse) {
    return Ops.whereNumber(this, whenTrue, Scalar.of(whenFalse), false);
  }

  /** As {@link #where(Tensor, Tensor)}, with a number where the condition is zero. */
  public Tensor where(Tensor whenTrue, double whenFalse) {
    return Ops.whereNumber(this, whenTrue, Scalar.of(whenFalse), false);
  }

  /** As {@link #where(Tensor, Tensor)}, with a number where the condition is other than zero. */
  public Tensor where(long whenTrue, Tensor whenFalse) {
    return Ops.whereNumber(this, whenFalse, Scalar.of(whenTrue), true);
  }

  /** As {@link #where(Tensor, Tensor)}, with a number where the condition is other than zero. */
  public Tensor where(double whenTrue, Tensor whenFalse) {
    return Ops.whereNumber(this, whenFalse, Scalar.of(whenTrue), true);
  }

  /** As {@link #where(Tensor, Tensor)}, with two numbers, as {@code int64}. */
  public Tensor where(long whenTrue, long whenFalse) {
    return Ops.whereNumbers(this, Scalar.of(whenTrue), Scalar.of(whenFalse));
  }

  /** As {@link #where(Tensor, Tensor)}, with two numbers, as {@code float64}. */
  public Tensor where(double whenTrue, double whenFalse) {
    return Ops.whereNumbers(this, Scalar.of(whenTrue), Scalar.of(whenFalse));
  }

  /** Limits the elements to a range. A null bound is no bound, and NaN stays. */
  public Tensor clip(@Nullable Tensor min, @Nullable Tensor max) {
    return Ops.clip(this, min, max);
  }

  /** Limits the elements to a range. NaN stays. */
  public Tensor clip(long min, long max) {
    return Ops.clipNumbers(this, Scalar.of(min), Scalar.of(max));
  }

  /** Limits the elements to a range. NaN stays. */
  public Tensor clip(double min, double max) {
    return Ops.clipNumbers(this, Scalar.of(min), Scalar.of(max));
  }

  /**
   * Returns where {@code |this - other| <= absolute + relative * |other|}. NaN is close to nothing.
   */
  public Tensor isClose(Tensor other, double relative, double absolute) {
    return Ops.isClose(this, other, relative, absolute);
  }

  /**
   * Returns whether all elements are close, with NumPy's tolerances: 1e-5 relative and 1e-8
   * absolute.
   */
  public boolean allClose(Tensor other) {
    return allClose(other, 1e-5, 1e-8);
  }

  /** Returns whether {@link #isClose} holds for all elements. */
  public boolean allClose(Tensor other, double relative, double absolute) {
    return allTrue(isClose(other, relative, absolute));
  }

  /** Returns whether the shapes and all the values are equal. NaN equals nothing. */
  public boolean arrayEqual(Tensor other) {
    return Arrays.equals(shape(), Checks.given(other, "arrayEqual", "the other tensor").shape())
        && allTrue(equal(other));
  }

  // Views, which share storage

  /** Returns the elements in another shape, of which one size may be -1. Copies if it must. */
  public Tensor reshape(long... shape) {
    return Ops.reshape(this, shape);
  }

  /** Returns the elements on one axis. Copies if it must. */
  public Tensor flatten() {
    return reshape(-1);
  }

  /** Returns a view whose axis {@code i} is axis {@code axes[i]} of this tensor. */
  public Tensor permuteDims(int... axes) {
    return Ops.permuteDims(this, axes);
  }

  /** Returns a view with the last two axes swapped. */
  public Tensor matrixTranspose() {
    return Ops.matrixTranspose(this);
  }

  /** Returns a view with the axes in reverse order: NumPy's {@code a.T}. */
  public Tensor transpose() {
    return Ops.transpose(this);
  }

  /** Returns a view with one axis moved, and the others in their order. */
  public Tensor moveaxis(int source, int destination) {
    return moveaxis(new int[] {source}, new int[] {destination});
  }

  /** Returns a view with several axes moved, and the others in their order. */
  public Tensor moveaxis(int[] source, int[] destination) {
    return Ops.moveaxis(this, source, destination);
  }

  /** Returns a view with axes of size 1 at these positions of the result. */
  public Tensor expandDims(int... axes) {
    return Ops.expandDims(this, axes);
  }

  /** Returns a view without any axis of size 1. */
  public Tensor squeeze() {
    return Ops.squeeze(this, Axes.all());
  }

  /** Returns a view without these axes, which must have size 1. */
  public Tensor squeeze(int... axes) {
    return Ops.squeeze(this, Axes.of(axes));
  }

  /** Returns a view with every axis reversed. */
  public Tensor flip() {
    return Ops.flip(this, Axes.all());
  }

  /** Returns a view with these axes reversed. */
  public Tensor flip(int... axes) {
    return Ops.flip(this, Axes.of(axes));
  }

  /** Returns a view that repeats this tensor to fill a shape. */
  public Tensor broadcastTo(long... shape) {
    return Ops.broadcastTo(this, shape);
  }

  /** Returns views of the tensors, all in the shape to which they broadcast. */
  public static List<Tensor> broadcastArrays(Tensor... tensors) {
    return Ops.broadcastArrays(tensors);
  }

  /** Returns the shape to which these shapes broadcast. */
  public static long[] broadcastShapes(long[]... shapes) {
    NativeLoader.ensureLoaded();
    long[] all = {};
    for (long[] shape : Checks.given(shapes, "broadcastShapes", "the array of shapes")) {
      all = TensorNatives.broadcastShapes(all, Checks.given(shape, "broadcastShapes", "a shape"));
    }
    return all;
  }

  /** Returns a view of each position of an axis, without that axis. */
  public List<Tensor> unstack(int axis) {
    return Ops.unstack(this, axis);
  }

  /** Returns views of {@code parts} equal parts of an axis. */
  public List<Tensor> split(long parts, int axis) {
    return Ops.split(this, parts, axis);
  }

  /** Returns views of the parts of an axis before, between and after these positions. */
  public List<Tensor> split(long[] cuts, int axis) {
    return Ops.splitAt(this, cuts, axis);
  }

  /** Returns views of an axis in batches of {@code size} positions. The last has the rest. */
  public List<Tensor> splitBySize(long size, int axis) {
    return Ops.splitBySize(this, size, axis);
  }

  // Joining and repeating

  /** Joins tensors along an axis that they have. */
  public static Tensor concat(List<Tensor> tensors, int axis) {
    return Ops.concat(tensors, axis);
  }

  /** Joins tensors of one shape along a new axis. */
  public static Tensor stack(List<Tensor> tensors, int axis) {
    return Ops.stack(tensors, axis);
  }

  /** Repeats the whole tensor along each of the last axes. */
  public Tensor tile(long... counts) {
    return Ops.tile(this, counts);
  }

  /** Repeats each position of an axis {@code count} times in a row. */
  public Tensor repeat(long count, int axis) {
    try (Tensor counts = scalar(count)) {
      return repeat(counts, axis);
    }
  }

  /** Repeats each position of an axis as often as its own count says. */
  public Tensor repeat(Tensor counts, int axis) {
    return Ops.repeat(this, counts, axis);
  }

  /** Shifts the elements in row-major order; those that fall off the end come in at the start. */
  public Tensor roll(long shift) {
    return roll(new long[] {shift}, new int[0]);
  }

  /** Shifts along an axis; what falls off the end comes in at the start. */
  public Tensor roll(long shift, int axis) {
    return roll(new long[] {shift}, new int[] {axis});
  }

  /** Shifts along several axes, each by its own shift or all by one. */
  public Tensor roll(long[] shifts, int[] axes) {
    return Ops.roll(this, shifts, axes);
  }

  /** Extends the axes at their ends. */
  public Tensor pad(Padding padding) {
    return Checks.given(padding, "pad", "the padding").apply(this);
  }

  // Indexing

  /** Returns NumPy's {@code x[indices]}: a view, unless a tensor is among the indices. */
  public Tensor get(Index... indices) {
    return Ops.get(this, indices);
  }

  /** Returns NumPy's {@code x[row]}: a view of one position of the first axis. */
  public Tensor get(long row) {
    return get(Index.at(row));
  }

  /** Returns NumPy's {@code x[row, column]}, as a view. For a number, see {@link #getDouble}. */
  public Tensor get(long row, long column) {
    return get(Index.at(row), Index.at(column));
  }

  /**
   * Returns the positions of the first axis in turn. Each is a new view, which is made when it is
   * asked for and belongs to the scope of that moment.
   *
   * @throws IllegalArgumentException if there is no axis
   */
  @Override
  public Iterator<Tensor> iterator() {
    if (Operands.live("iterator", this, "the tensor").ndim() == 0) {
      throw new IllegalArgumentException(
          "a tensor with no axes has no rows to iterate over; take its one element instead");
    }
    return new Rows(this);
  }

  /**
   * Returns a view of one axis from {@code start} up to {@code stop}, as {@link Index#range} has
   * them.
   */
  public Tensor slice(int axis, long start, long stop) {
    return Ops.slice(this, axis, start, stop);
  }

  /**
   * Returns a copy after {@code x[indices] = values}. The values broadcast and take this dtype;
   * where a position repeats, the last wins.
   */
  public Tensor set(Tensor values, Index... indices) {
    return Ops.set(this, indices, values);
  }

  /**
   * Returns a copy with {@code values} added at the indices; where a position repeats, all are
   * added.
   */
  public Tensor scatterAdd(Tensor values, Index... indices) {
    return Ops.scatterAdd(this, indices, values);
  }

  /** Returns the elements at these row-major positions, in the shape of {@code indices}. */
  public Tensor take(Tensor indices) {
    try (Tensor flat = flatten()) {
      return flat.take(indices, 0);
    }
  }

  /** Returns these positions of an axis, whose place the axes of {@code indices} take. */
  public Tensor take(Tensor indices, int axis) {
    return Ops.take(this, indices, axis);
  }

  /** Picks along an axis with indices of the same rank, such as those of {@link #argsort}. */
  public Tensor takeAlongAxis(Tensor indices, int axis) {
    return Ops.takeAlongAxis(this, indices, axis);
  }

  /** Returns, for each axis, the {@code int64} positions of the elements that are not zero. */
  public List<Tensor> nonzero() {
    return Ops.nonzero(this);
  }

  // Reductions

  /** Returns the sum, over all axes; integers widen to 64 bits. */
  public Tensor sum() {
    return sum(Axes.all());
  }

  /** Returns the sum, along one axis; integers widen to 64 bits. */
  public Tensor sum(int axis) {
    return sum(Axes.of(axis));
  }

  /** Returns the sum, over some axes; integers widen to 64 bits. */
  public Tensor sum(Axes axes) {
    return Ops.sum(this, axes);
  }

  /** Returns the product, over all axes; integers widen to 64 bits. */
  public Tensor prod() {
    return prod(Axes.all());
  }

  /** Returns the product, along one axis; integers widen to 64 bits. */
  public Tensor prod(int axis) {
    return prod(Axes.of(axis));
  }

  /** Returns the product, over some axes; integers widen to 64 bits. */
  public Tensor prod(Axes axes) {
    return Ops.prod(this, axes);
  }

  /** Returns the mean, over all axes; integers give {@code float64}. */
  public Tensor mean() {
    return mean(Axes.all());
  }

  /** Returns the mean, along one axis; integers give {@code float64}. */
  public Tensor mean(int axis) {
    return mean(Axes.of(axis));
  }

  /** Returns the mean, over some axes; integers give {@code float64}. */
  public Tensor mean(Axes axes) {
    return Ops.mean(this, axes);
  }

  /** Returns the greatest value, over all axes, or NaN if there is one. */
  public Tensor max() {
    return max(Axes.all());
  }

  /** Returns the greatest value, along one axis, or NaN if there is one. */
  public Tensor max(int axis) {
    return max(Axes.of(axis));
  }

  /** Returns the greatest value, over some axes, or NaN if there is one. */
  public Tensor max(Axes axes) {
    return Ops.max(this, axes);
  }

  /** Returns the least value, over all axes, or NaN if there is one. */
  public Tensor min() {
    return min(Axes.all());
  }

  /** Returns the least value, along one axis, or NaN if there is one. */
  public Tensor min(int axis) {
    return min(Axes.of(axis));
  }

  /** Returns the least value, over some axes, or NaN if there is one. */
  public Tensor min(Axes axes) {
    return Ops.min(this, axes);
  }

  /** Returns the row-major position of the first greatest value, over all axes. */
  public Tensor argmax() {
    return argmax(Axes.all());
  }

  /** Returns the position of the first greatest value, along one axis. */
  public Tensor argmax(int axis) {
    return argmax(Axes.of(axis));
  }

  /** Returns the row-major position of the first greatest value, over some axes. */
  public Tensor argmax(Axes axes) {
    return Ops.argmax(this, axes);
  }

  /** Returns the row-major position of the first least value, over all axes. */
  public Tensor argmin() {
    return argmin(Axes.all());
  }

  /** Returns the position of the first least value, along one axis. */
  public Tensor argmin(int axis) {
    return argmin(Axes.of(axis));
  }

  /** Returns the row-major position of the first least value, over some axes. */
  public Tensor argmin(Axes axes) {
    return Ops.argmin(this, axes);
  }

  /** Returns whether every value is other than zero, over all axes. */
  public Tensor all() {
    return all(Axes.all());
  }

  /** Returns whether every value is other than zero, along one axis. */
  public Tensor all(int axis) {
    return all(Axes.of(axis));
  }

  /** Returns whether every value is other than zero, over some axes. */
  public Tensor all(Axes axes) {
    return Ops.all(this, axes);
  }

  /** Returns whether any value is other than zero, over all axes. */
  public Tensor any() {
    return any(Axes.all());
  }

  /** Returns whether any value is other than zero, along one axis. */
  public Tensor any(int axis) {
    return any(Axes.of(axis));
  }

  /** Returns whether any value is other than zero, over some axes. */
  public Tensor any(Axes axes) {
    return Ops.any(this, axes);
  }

  /** Returns the number of values other than zero, over all axes. */
  public Tensor countNonzero() {
    return countNonzero(Axes.all());
  }

  /** Returns the number of values other than zero, along one axis. */
  public Tensor countNonzero(int axis) {
    return countNonzero(Axes.of(axis));
  }

  /** Returns the number of values other than zero, over some axes. */
  public Tensor countNonzero(Axes axes) {
    return Ops.countNonzero(this, axes);
  }

  /** Returns {@code log(sum(exp(x)))}, over all axes, without overflow on the way. */
  public Tensor logSumExp() {
    return logSumExp(Axes.all());
  }

  /** Returns {@code log(sum(exp(x)))}, along one axis, without overflow on the way. */
  public Tensor logSumExp(int axis) {
    return logSumExp(Axes.of(axis));
  }

  /** Returns {@code log(sum(exp(x)))}, over some axes, without overflow on the way. */
  public Tensor logSumExp(Axes axes) {
    return Ops.logSumExp(this, axes);
  }

  /** Returns the population variance, over all axes. */
  public Tensor var() {
    return var(Axes.all());
  }

  /** Returns the population variance, along one axis. */
  public Tensor var(int axis) {
    return var(Axes.of(axis));
  }

  /** Returns the population variance, over some axes. */
  public Tensor var(Axes axes) {
    return var(axes, 0);
  }

  /** Returns the variance with {@code n - correction} as the divisor: 1 for a sample. */
  public Tensor var(Axes axes, double correction) {
    return Ops.var(this, axes, correction);
  }

  /** Returns the population standard deviation, over all axes. */
  public Tensor std() {
    return std(Axes.all());
  }

  /** Returns the population standard deviation, along one axis. */
  public Tensor std(int axis) {
    return std(Axes.of(axis));
  }

  /** Returns the population standard deviation, over some axes. */
  public Tensor std(Axes axes) {
    return std(axes, 0);
  }

  /** Returns the standard deviation with {@code n - correction} as the divisor: 1 for a sample. */
  public Tensor std(Axes axes, double correction) {
    return Ops.std(this, axes, correction);
  }

  /** Returns a quantile of all elements, interpolated linearly: 0.5 is the median. */
  public Tensor quantile(double q) {
    return quantile(q, Axes.all());
  }

  /** Returns a quantile along one axis, interpolated linearly. */
  public Tensor quantile(double q, int axis) {
    return quantile(q, Axes.of(axis));
  }

  /** Returns a quantile over some axes, interpolated linearly. */
  public Tensor quantile(double q, Axes axes) {
    return Ops.quantile(this, new double[] {q}, false, axes);
  }

  /** Returns several quantiles, on a new first axis, over all axes. */
  public Tensor quantile(double[] q) {
    return quantile(q, Axes.all());
  }

  /** Returns several quantiles, on a new first axis, along one axis. */
  public Tensor quantile(double[] q, int axis) {
    return quantile(q, Axes.of(axis));
  }

  /** Returns several quantiles, on a new first axis, over some axes. It sorts once. */
  public Tensor quantile(double[] q, Axes axes) {
    return Ops.quantile(this, q, true, axes);
  }

  /** Returns the running sums along an axis; integers widen to 64 bits. */
  public Tensor cumulativeSum(int axis) {
    return cumulativeSum(axis, false);
  }

  /** Returns the running sums along an axis, after a first 0 if {@code includeInitial}. */
  public Tensor cumulativeSum(int axis, boolean includeInitial) {
    return Ops.cumulativeSum(this, axis, includeInitial);
  }

  /** Returns the running products along an axis; integers widen to 64 bits. */
  public Tensor cumulativeProd(int axis) {
    return cumulativeProd(axis, false);
  }

  /** Returns the running products along an axis, after a first 1 if {@code includeInitial}. */
  public Tensor cumulativeProd(int axis, boolean includeInitial) {
    return Ops.cumulativeProd(this, axis, includeInitial);
  }

  /** Returns the differences of neighbours along the last axis. */
  public Tensor diff() {
    return diff(-1);
  }

  /** Returns the differences of neighbours along an axis. */
  public Tensor diff(int axis) {
    return diff(axis, 1);
  }

  /** Returns the differences of neighbours along an axis, taken {@code order} times. */
  public Tensor diff(int axis, long order) {
    return Ops.diff(this, axis, order);
  }

  // Statistics that pass over NaN

  /** Returns the sum of the values that are not NaN, over all axes. */
  public Tensor nansum() {
    return nansum(Axes.all());
  }

  /** Returns the sum of the values that are not NaN, along one axis. */
  public Tensor nansum(int axis) {
    return nansum(Axes.of(axis));
  }

  /** Returns the sum of the values that are not NaN, over some axes. */
  public Tensor nansum(Axes axes) {
    return Ops.nansum(this, axes);
  }

  /** Returns the mean of the values that are not NaN, over all axes; NaN where there are none. */
  public Tensor nanmean() {
    return nanmean(Axes.all());
  }

  /** Returns the mean of the values that are not NaN, along one axis; NaN where there are none. */
  public Tensor nanmean(int axis) {
    return nanmean(Axes.of(axis));
  }

  /** Returns the mean of the values that are not NaN, over some axes; NaN where there are none. */
  public Tensor nanmean(Axes axes) {
    return Ops.nanmean(this, axes);
  }

  /** Returns the greatest value that is not NaN, over all axes; NaN where there is none. */
  public Tensor nanmax() {
    return nanmax(Axes.all());
  }

  /** Returns the greatest value that is not NaN, along one axis; NaN where there is none. */
  public Tensor nanmax(int axis) {
    return nanmax(Axes.of(axis));
  }

  /** Returns the greatest value that is not NaN, over some axes; NaN where there is none. */
  public Tensor nanmax(Axes axes) {
    return Ops.nanmax(this, axes);
  }

  /** Returns the least value that is not NaN, over all axes; NaN where there is none. */
  public Tensor nanmin() {
    return nanmin(Axes.all());
  }

  /** Returns the least value that is not NaN, along one axis; NaN where there is none. */
  public Tensor nanmin(int axis) {
    return nanmin(Axes.of(axis));
  }

  /** Returns the least value that is not NaN, over some axes; NaN where there is none. */
  public Tensor nanmin(Axes axes) {
    return Ops.nanmin(this, axes);
  }

  /** Returns the population variance of the values that are not NaN, over all axes. */
  public Tensor nanvar() {
    return nanvar(Axes.all());
  }

  /** Returns the population variance of the values that are not NaN, along one axis. */
  public Tensor nanvar(int axis) {
    return nanvar(Axes.of(axis));
  }

  /** Returns the population variance of the values that are not NaN, over some axes. */
  public Tensor nanvar(Axes axes) {
    return nanvar(axes, 0);
  }

  /**
   * Returns the variance of the {@code n} values that are not NaN, with {@code n - correction} as
   * the divisor; NaN where that is not above zero.
   */
  public Tensor nanvar(Axes axes, double correction) {
    return Ops.nanvar(this, axes, correction);
  }

  /** Returns the population standard deviation of the values that are not NaN, over all axes. */
  public Tensor nanstd() {
    return nanstd(Axes.all());
  }

  /** Returns the population standard deviation of the values that are not NaN, along one axis. */
  public Tensor nanstd(int axis) {
    return nanstd(Axes.of(axis));
  }

  /** Returns the population standard deviation of the values that are not NaN, over some axes. */
  public Tensor nanstd(Axes axes) {
    return nanstd(axes, 0);
  }

  /**
   * Returns the standard deviation of the {@code n} values that are not NaN, with {@code n -
   * correction} as the divisor; NaN where that is not above zero.
   */
  public Tensor nanstd(Axes axes, double correction) {
    return Ops.nanstd(this, axes, correction);
  }

  /** Returns a quantile of the values that are not NaN, over all axes. */
  public Tensor nanquantile(double q) {
    return nanquantile(q, Axes.all());
  }

  /** Returns a quantile of the values that are not NaN, along one axis. */
  public Tensor nanquantile(double q, int axis) {
    return nanquantile(q, Axes.of(axis));
  }

  /**
   * Returns a quantile of the values that are not NaN, over some axes. It is NaN where there are
   * none.
   */
  public Tensor nanquantile(double q, Axes axes) {
    return Ops.nanquantile(this, new double[] {q}, false, axes);
  }

  /**
   * Returns several quantiles of the values that are not NaN, on a new first axis, over all axes.
   */
  public Tensor nanquantile(double[] q) {
    return nanquantile(q, Axes.all());
  }

  /**
   * Returns several quantiles of the values that are not NaN, on a new first axis, along one axis.
   */
  public Tensor nanquantile(double[] q, int axis) {
    return nanquantile(q, Axes.of(axis));
  }

  /**
   * Returns several quantiles of the values that are not NaN, on a new first axis, over some axes.
   * It sorts once.
   */
  public Tensor nanquantile(double[] q, Axes axes) {
    return Ops.nanquantile(this, q, true, axes);
  }

  /**
   * Returns zero in place of NaN, and the dtype's greatest and least values in place of the
   * infinities.
   */
  public Tensor nanToNum() {
    return nanToNum(0);
  }

  /**
   * Returns {@code nan} in place of NaN, and the dtype's greatest and least values in place of the
   * infinities.
   */
  public Tensor nanToNum(double nan) {
    return Ops.nanToNum(this, nan, null, null);
  }

  /** Returns these numbers in place of NaN, infinity and minus infinity. */
  public Tensor nanToNum(double nan, double posinf, double neginf) {
    return Ops.nanToNum(this, nan, posinf, neginf);
  }

  // Counts, correlations and interpolation

  /** Returns how often each of 0, 1, 2 and so on occurs in this vector of integers. */
  public Tensor bincount() {
    return bincount(null, 0);
  }

  /**
   * Returns how often each of 0, 1, 2 and so on occurs in this vector of integers, for at least
   * {@code minLength} of them. With a weight for each element, it gives their sums in {@code
   * float64}.
   */
  public Tensor bincount(@Nullable Tensor weights, long minLength) {
    return Ops.bincount(this, weights, minLength);
  }

  /** Counts all elements in 10 equal bins, from the least to the greatest. */
  public Histogram histogram() {
    return histogram(10);
  }

  /** Counts all elements in equal bins, from the least to the greatest. They must be finite. */
  public Histogram histogram(long bins) {
    return new Histogram(Ops.histogram(this, bins, null, null));
  }

  /**
   * Counts the elements from {@code min} to {@code max} in equal bins, and leaves out the rest, and
   * NaN.
   */
  public Histogram histogram(long bins, double min, double max) {
    return new Histogram(Ops.histogram(this, bins, min, max));
  }

  /** Counts the elements between ascending edges, and leaves out the rest, and NaN. */
  public Histogram histogram(Tensor edges) {
    return new Histogram(Ops.histogramByEdges(this, edges));
  }

  /**
   * Returns the sample covariances of the rows, in {@code float64}. One variable gives a result
   * with no axes.
   */
  public Tensor cov() {
    return cov(-1);
  }

  /**
   * Returns the sample covariances of variables whose values lie along an axis: 0 for a table with
   * a column for each.
   */
  public Tensor cov(int axis) {
    return cov(axis, 1);
  }

  /** As {@link #cov(int)}, with {@code n - correction} as the divisor: 0 for a population. */
  public Tensor cov(int axis, double correction) {
    return Ops.cov(this, axis, correction);
  }

  /** Returns Pearson's correlations of the rows, in {@code float64}. */
  public Tensor corrcoef() {
    return corrcoef(-1);
  }

  /**
   * Returns Pearson's correlations of variables whose values lie along an axis, as in {@link
   * #cov(int)}.
   */
  public Tensor corrcoef(int axis) {
    return Ops.corrcoef(this, axis);
  }

  /**
   * Returns, at each element, the line through the values {@code fp} at the ascending points {@code
   * xp}, in {@code float64}. Beyond the points it stays level.
   */
  public Tensor interp(Tensor xp, Tensor fp) {
    return Ops.interp(this, xp, fp, null, null);
  }

  /**
   * As {@link #interp(Tensor, Tensor)}, with these values before the first point and after the
   * last.
   */
  public Tensor interp(Tensor xp, Tensor fp, double left, double right) {
    return Ops.interp(this, xp, fp, left, right);
  }

  // Sorting, searching and sets

  /** Returns the values in order, ascending along the last axis, with NaN last. */
  public Tensor sort() {
    return sort(-1);
  }

  /** Returns the values in order, ascending along an axis, with NaN last. */
  public Tensor sort(int axis) {
    return sort(axis, Order.ASCENDING);
  }

  /** Returns the values in order along an axis. */
  public Tensor sort(int axis, Order order) {
    return Ops.sort(this, axis, descends(order, "sort"));
  }

  /**
   * Returns the {@code int64} positions that sort stably, ascending along the last axis, with NaN
   * last.
   */
  public Tensor argsort() {
    return argsort(-1);
  }

  /**
   * Returns the {@code int64} positions that sort stably, ascending along an axis, with NaN last.
   */
  public Tensor argsort(int axis) {
    return argsort(axis, Order.ASCENDING);
  }

  /** Returns the {@code int64} positions that sort stably along an axis. */
  public Tensor argsort(int axis, Order order) {
    return Ops.argsort(this, axis, descends(order, "argsort"));
  }

  /** Returns the {@code k} greatest values along the last axis, greatest first. */
  public TopK topK(long k) {
    return topK(k, -1);
  }

  /** Returns the {@code k} greatest values along an axis, greatest first. */
  public TopK topK(long k, int axis) {
    return topK(k, axis, Order.DESCENDING);
  }

  /** Returns the first {@code k} values of a stable sort along an axis. */
  public TopK topK(long k, int axis, Order order) {
    return new TopK(Ops.topK(this, k, axis, descends(order, "topK")));
  }

  /**
   * Returns the first position of this ascending vector at which each value would keep it sorted.
   */
  public Tensor searchsorted(Tensor values) {
    return Ops.searchsorted(this, values, false);
  }

  /**
   * Returns the last position of this ascending vector at which each value would keep it sorted.
   */
  public Tensor searchsortedRight(Tensor values) {
    return Ops.searchsorted(this, values, true);
  }

  /** Returns the distinct values, ascending. Each NaN is distinct. */
  public Tensor uniqueValues() {
    return Ops.uniqueValues(this);
  }

  /** Returns the distinct values, with where and how often they occur. */
  public Unique uniqueAll() {
    return new Unique(Ops.uniqueAll(this));
  }

  /** Returns {@link #uniqueAll}, which has the values and their counts. */
  public Unique uniqueCounts() {
    return uniqueAll();
  }

  /** Returns {@link #uniqueAll}, which has the values and the inverse indices. */
  public Unique uniqueInverse() {
    return uniqueAll();
  }

  /** Returns whether each element is among those of {@code members}. */
  public Tensor isin(Tensor members) {
    return Ops.isin(this, members);
  }

  // Products

  /**
   * Returns the matrix product over the last two axes; the others broadcast, and one axis is a
   * vector.
   */
  public Tensor matmul(Tensor other) {
    return Ops.matmul(this, other);
  }

  /**
   * Returns the matrix product, as a dtype that holds both operands. Use it for {@code int32} from
   * 8-bit integers, or {@code float32} from half types, which are read as they are.
   */
  public Tensor matmulAs(Tensor other, DType dtype) {
    return Ops.matmulAs(this, other, dtype);
  }

  /** Sums products over this tensor's last {@code count} axes and the other's first. */
  public Tensor tensordot(Tensor other, int count) {
    return Ops.tensordotLast(this, other, count);
  }

  /** Sums products over these pairs of axes. */
  public Tensor tensordot(Tensor other, int[] axes, int[] otherAxes) {
    return Ops.tensordot(this, other, axes, otherAxes);
  }

  /** Returns dot products along the last axis; the others broadcast. */
  public Tensor vecdot(Tensor other) {
    return vecdot(other, -1);
  }

  /** Returns dot products along an axis; the others broadcast. */
  public Tensor vecdot(Tensor other, int axis) {
    return Ops.vecdot(this, other, axis);
  }

  /**
   * Evaluates an Einstein sum in NumPy's notation, such as {@code "bij,bjk->bik"}, of up to 1,000
   * operands.
   */
  public static Tensor einsum(String equation, Tensor... operands) {
    return Ops.einsum(equation, operands);
  }

  // Lifetime

  /**
   * Frees this tensor. Its views stay valid, and so does an op that another thread has begun with
   * it. Closing it again does nothing.
   */
  @Override
  public void close() {
    if (handle != null) {
      handle.free();
    }
  }

  /** Returns whether this tensor has been closed, by itself or with its scope. */
  public boolean isClosed() {
    return handle == null || handle.id() == Handle.CLOSED;
  }

  /**
   * Returns the elements laid out as NumPy prints them, with only the edges of a large tensor. See
   * {@link Tenon#setPrintOptions}.
   */
  @Override
  public String toString() {
    return toString(PrintOptions.current);
  }

  /** As {@link #toString()}, with these options. */
  public String toString(PrintOptions options) {
    Checks.given(options, "toString", "the options");
    try {
      long id = id("toString", this);
      return alive(TensorNatives.text(id, options.precision, options.width, options.threshold));
    } catch (RuntimeException | NativeLoadError e) {
      return isClosed() ? "tensor(closed)" : "tensor(unreadable: " + e.getMessage() + ")";
    }
  }

  private Object writeReplace() {
    return new SerializedTensor(this);
  }

  @SuppressWarnings("UnusedVariable") // Serialization finds the method by this signature.
  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw new InvalidObjectException("a tensor is stored through its proxy, never by itself");
  }

  Tensor unary(Unary op) {
    return adopt(alive(TensorNatives.unary(op.code(), id(op, this))));
  }

  private Tensor binary(Binary op, Tensor other) {
    try {
      return adopt(alive(TensorNatives.binary(op.code(), id(op, this, 1, 2), id(op, other, 2, 2))));
    } finally {
      Reference.reachabilityFence(other);
    }
  }

  private Tensor binary(Binary op, long other) {
    return adopt(
        alive(TensorNatives.binaryScalar(op.code(), id(op, this), DType.INT64.code(), other)));
  }

  private Tensor binary(Binary op, double other) {
    long bits = Double.doubleToRawLongBits(other);
    return adopt(
        alive(TensorNatives.binaryScalar(op.code(), id(op, this), DType.FLOAT64.code(), bits)));
  }

  private long element(String op, DType dtype, long[] index) {
    return alive(
        DataNatives.element(op, id(op, this), dtype.code(), Checks.given(index, op, "the index")));
  }

  /** Passes on the result of a native call, and keeps this tensor from being collected before. */
  private long alive(long result) {
    try {
      return result;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private <T> T alive(T result) {
    try {
      return result;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private static boolean descends(Order order, String op) {
    return Checks.given(order, op, "the order") == Order.DESCENDING;
  }

  private static boolean allTrue(Tensor temporary) {
    try (temporary;
        Tensor all = temporary.all()) {
      return all.booleanValue();
    }
  }
}
