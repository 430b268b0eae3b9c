package dev.tenon;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects boxed numbers in one pass, before it is known which dtype they promote to. */
final class BoxedNumbers {
  /** The shape is only that of the first rows, so a large one is not yet believed. */
  private static final int FIRST_CAPACITY = 1 << 20;

  private final String op;
  private final long[] shape;
  private final int expected;
  private final Set<DType> dtypes = EnumSet.noneOf(DType.class);

  /** Integers; or from the first float on, all as the bits of doubles. */
  private long[] bits;

  private int count;
  private boolean hasFloats;
  private @Nullable DType latest;

  BoxedNumbers(String op, long[] shape) {
    this.op = op;
    this.shape = shape;
    double size = 1;
    for (long length : shape) {
      size *= (double) length;
    }
    expected = (int) Math.min(size, HostData.MAX_ARRAY_LENGTH);
    bits = new long[Math.min(expected, FIRST_CAPACITY)];
  }

  /** Returns false for what is not the box of a primitive number or a boolean. */
  boolean add(@Nullable Object item) {
    if (item instanceof Double) {
      addFloat((Double) item, DType.FLOAT64);
    } else if (item instanceof Long) {
      addInteger((Long) item, DType.INT64);
    } else if (item instanceof Float) {
      addFloat((Float) item, DType.FLOAT32);
    } else if (item instanceof Integer) {
      addInteger((Integer) item, DType.INT32);
    } else if (item instanceof Boolean) {
      addInteger((Boolean) item ? 1 : 0, DType.BOOL);
    } else if (item instanceof Short) {
      addInteger((Short) item, DType.INT16);
    } else if (item instanceof Byte) {
      addInteger((Byte) item, DType.INT8);
    } else {
      return false;
    }
    return true;
  }

  /** With no numbers it is {@code float64}, as in NumPy. */
  Tensor toTensor() {
    DType wide = hasFloats || count == 0 ? DType.FLOAT64 : DType.INT64;
    try (HostData data = HostData.writing(op, wide, shape, count)) {
      data.write(bits, 0, count);
      try (Tensor read = data.finish()) {
        return read.astype(count == 0 ? wide : DType.resultType(dtypes.toArray(new DType[0])));
      }
    }
  }

  private void addInteger(long value, DType dtype) {
    append(hasFloats ? Double.doubleToRawLongBits((double) value) : value, dtype);
  }

  private void addFloat(double value, DType dtype) {
    if (!hasFloats) {
      hasFloats = true;
      for (int i = 0; i < count; i++) {
        bits[i] = Double.doubleToRawLongBits((double) bits[i]);
      }
    }
    append(Double.doubleToRawLongBits(value), dtype);
  }

  private void append(long value, DType dtype) {
    if (dtype != latest) {
      latest = dtype;
      dtypes.add(dtype);
    }
    if (count == bits.length) {
      if (count == expected) {
        throw new IllegalArgumentException(op + ": there are more than " + count + " numbers");
      }
      bits = Arrays.copyOf(bits, (int) Math.min(2L * count, expected));
    }
    bits[count++] = value;
  }
}
