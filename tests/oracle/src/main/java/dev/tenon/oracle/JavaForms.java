package dev.tenon.oracle;

import dev.tenon.DType;
import dev.tenon.Tensor;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.Map;

/** Converts between elements and Java's arrays, buffers and boxes, without Tenon's help. */
final class JavaForms {
  private static final Map<DType, Class<?>> PRIMITIVES =
      Map.of(
          DType.BOOL, boolean.class,
          DType.INT8, byte.class,
          DType.INT16, short.class,
          DType.INT32, int.class,
          DType.INT64, long.class,
          DType.FLOAT32, float.class,
          DType.FLOAT64, double.class);

  private static final Map<Class<?>, DType> BOXES =
      Map.of(
          Boolean.class, DType.BOOL,
          Integer.class, DType.INT32,
          Long.class, DType.INT64,
          Double.class, DType.FLOAT64);

  private JavaForms() {}

  static Object toForm(Elements elements, String form) {
    switch (form) {
      case "array":
        return nested(elements, new int[] {elements.count()}, 0);
      case "nested":
        return nested(elements, Arrays.stream(elements.shape).mapToInt(n -> (int) n).toArray(), 0);
      case "buffer":
        return wrap(toForm(elements, "array"));
      case "bigEndian":
        return elements.swappedBytes();
      case "littleEndian":
        ByteBuffer direct = ByteBuffer.allocateDirect(elements.bytes().capacity());
        return direct.put(elements.bytes()).flip().order(ByteOrder.LITTLE_ENDIAN);
      default:
        throw new AssertionError("no form is called " + form);
    }
  }

  /** The whole of a buffer is read, and a buffer of bytes as elements of {@code ofBytes}. */
  static Elements fromForm(Object value, DType ofBytes) {
    if (value instanceof Tensor) {
      return Elements.of((Tensor) value);
    } else if (value instanceof ByteBuffer) {
      ByteBuffer bytes = ((ByteBuffer) value).duplicate().clear();
      long[] shape = {bytes.capacity() / ofBytes.byteSize()};
      Elements asTheyLie = new Elements(ofBytes, shape, bytes);
      boolean swapped = ((ByteBuffer) value).order().equals(ByteOrder.BIG_ENDIAN);
      return swapped ? new Elements(ofBytes, shape, asTheyLie.swappedBytes()) : asTheyLie;
    } else if (value instanceof Buffer) {
      return fromForm(((Buffer) value).array(), ofBytes);
    }
    DType boxed = BOXES.get(value.getClass());
    if (boxed != null) {
      Elements element = Elements.zeros(boxed);
      put(element.bytes(), value);
      return element;
    }
    DType dtype =
        PRIMITIVES.entrySet().stream()
            .filter(entry -> entry.getValue() == value.getClass().getComponentType())
            .findFirst()
            .orElseThrow()
            .getKey();
    Elements elements = Elements.zeros(dtype, Array.getLength(value));
    ByteBuffer bytes = elements.bytes();
    for (int i = 0; i < elements.count(); i++) {
      put(bytes, Array.get(value, i));
    }
    return elements;
  }

  private static Object nested(Elements elements, int[] sizes, int start) {
    Object array = Array.newInstance(PRIMITIVES.get(elements.dtype), sizes);
    int[] inner = Arrays.copyOfRange(sizes, 1, sizes.length);
    int stride = Arrays.stream(inner).reduce(1, Math::multiplyExact);
    for (int i = 0; i < sizes[0]; i++) {
      int at = start + i * stride;
      Array.set(array, i, inner.length == 0 ? box(elements, at) : nested(elements, inner, at));
    }
    return array;
  }

  private static Object box(Elements elements, int i) {
    switch (elements.dtype) {
      case BOOL:
        return elements.bits(i) != 0;
      case INT8:
        return (byte) elements.bits(i);
      case INT16:
        return (short) elements.bits(i);
      case INT32:
        return (int) elements.bits(i);
      case INT64:
        return elements.bits(i);
      case FLOAT32:
        return (float) elements.value(i);
      default:
        return elements.value(i);
    }
  }

  private static void put(ByteBuffer bytes, Object box) {
    if (box instanceof Boolean) {
      bytes.put((byte) ((Boolean) box ? 1 : 0));
    } else if (box instanceof Byte) {
      bytes.put((Byte) box);
    } else if (box instanceof Short) {
      bytes.putShort((Short) box);
    } else if (box instanceof Integer) {
      bytes.putInt((Integer) box);
    } else if (box instanceof Long) {
      bytes.putLong((Long) box);
    } else if (box instanceof Float) {
      bytes.putFloat((Float) box);
    } else {
      bytes.putDouble((Double) box);
    }
  }

  private static Buffer wrap(Object array) {
    if (array instanceof short[]) {
      return ShortBuffer.wrap((short[]) array);
    } else if (array instanceof int[]) {
      return IntBuffer.wrap((int[]) array);
    } else if (array instanceof long[]) {
      return LongBuffer.wrap((long[]) array);
    } else if (array instanceof float[]) {
      return FloatBuffer.wrap((float[]) array);
    }
    return DoubleBuffer.wrap((double[]) array);
  }
}
