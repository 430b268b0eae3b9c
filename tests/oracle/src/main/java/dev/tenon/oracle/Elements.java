package dev.tenon.oracle;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.tenon.DType;
import dev.tenon.Tensor;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A dtype, a shape and little-endian bytes in row-major order, all on the Java side. */
final class Elements {
  final DType dtype;
  final long[] shape;
  private final ByteBuffer bytes;

  Elements(DType dtype, long[] shape, ByteBuffer bytes) {
    this.dtype = dtype;
    this.shape = shape;
    this.bytes = bytes.order(LITTLE_ENDIAN);
  }

  /** The elements that a case describes, in the data file. */
  static Elements stored(JsonObject description, ByteBuffer data) {
    DType dtype = DType.valueOf(description.get("dtype").getAsString());
    long[] shape =
        description.getAsJsonArray("shape").asList().stream()
            .mapToLong(JsonElement::getAsLong)
            .toArray();
    int start = description.get("at").getAsInt();
    int end = start + count(shape) * dtype.byteSize();
    return new Elements(dtype, shape, data.duplicate().position(start).limit(end).slice());
  }

  static Elements zeros(DType dtype, long... shape) {
    return new Elements(dtype, shape, ByteBuffer.allocate(count(shape) * dtype.byteSize()));
  }

  static Elements of(Tensor tensor) {
    Elements elements = zeros(tensor.dtype(), tensor.shape());
    tensor.copyTo(elements.bytes());
    return elements;
  }

  Tensor toTensor() {
    Tensor tensor = Tensor.of(bytes(), dtype, shape);
    return shape.length == 0 ? tensor.reshape() : tensor;
  }

  /** Complex elements as real ones, with a last axis for their parts. Others stay as they are. */
  Elements parts() {
    if (!dtype.isComplex()) {
      return this;
    }
    long[] longer = Arrays.copyOf(shape, shape.length + 1);
    longer[shape.length] = 2;
    return new Elements(dtype == DType.COMPLEX64 ? DType.FLOAT32 : DType.FLOAT64, longer, bytes());
  }

  ByteBuffer bytes() {
    return bytes.duplicate().order(LITTLE_ENDIAN);
  }

  /** A copy with the bytes of each element reversed, in a buffer that says so. */
  ByteBuffer swappedBytes() {
    ByteBuffer swapped = ByteBuffer.allocate(bytes.capacity()).order(BIG_ENDIAN);
    for (int i = 0; i < swapped.capacity(); i++) {
      swapped.put(i, bytes.get(i ^ (parts().dtype.byteSize() - 1)));
    }
    return swapped;
  }

  int count() {
    return count(shape);
  }

  private static int count(long[] shape) {
    return Math.toIntExact(Arrays.stream(shape).reduce(1, Math::multiplyExact));
  }

  /** An element's bits, with the sign extended. */
  long bits(int i) {
    switch (dtype.byteSize()) {
      case 1:
        return bytes.get(i);
      case 2:
        return bytes.getShort(2 * i);
      case 4:
        return bytes.getInt(4 * i);
      default:
        return bytes.getLong(8 * i);
    }
  }

  double value(int i) {
    long bits = bits(i);
    switch (dtype) {
      case FLOAT64:
        return Double.longBitsToDouble(bits);
      case FLOAT32:
        return Float.intBitsToFloat((int) bits);
      case BFLOAT16:
        return Float.intBitsToFloat((int) bits << 16);
      case FLOAT16:
        return (bits < 0 ? -1 : 1) * halfMagnitude((int) bits >> 10 & 31, (int) bits & 1023);
      default:
        return dtype.isUnsigned() && bits < 0 ? bits + Math.scalb(1.0, 8 * dtype.byteSize()) : bits;
    }
  }

  private static double halfMagnitude(int exponent, int fraction) {
    if (exponent == 31) {
      return fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
    }
    return exponent == 0
        ? Math.scalb((double) fraction, -24)
        : Math.scalb(1024.0 + fraction, exponent - 25);
  }

  String text(int i) {
    if (dtype == DType.UINT64) {
      return Long.toUnsignedString(bits(i));
    }
    return dtype.isFloating() || dtype.isUnsigned()
        ? Double.toString(value(i))
        : Long.toString(bits(i));
  }

  @Override
  public String toString() {
    return dtype + Arrays.toString(shape);
  }
}
