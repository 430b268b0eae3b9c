package dev.tenon;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Copies between tensors and NIO buffers, through an array small enough to stay in the cache. */
final class NioBuffers {
  private static final int CHUNK = 1 << 14;

  private NioBuffers() {}

  /** Reads the remaining elements, and leaves the buffer's position alone. */
  static Tensor toTensor(Buffer buffer, DType dtype, long[] shape) {
    Buffer source = Checks.given(buffer, "of", "the buffer").duplicate();
    try (HostData data =
        HostData.writing("of", dtype, shape, HostData.elementsIn(source.remaining(), dtype))) {
      Object chunk = chunkFor(source, source.remaining());
      while (source.hasRemaining()) {
        int count = Math.min(source.remaining(), CHUNK);
        transfer(source, chunk, count, false);
        data.write(chunk, 0, count);
      }
      return data.finish();
    }
  }

  static Tensor bytesToTensor(ByteBuffer bytes, DType dtype, long[] shape) {
    int width = Checks.given(dtype, "of", "the dtype").byteSize();
    if (Checks.given(bytes, "of", "the buffer").remaining() % width != 0) {
      throw new IllegalArgumentException(
          "of: " + bytes.remaining() + " bytes are no whole number of " + dtype + " elements");
    }
    return toTensor(view(bytes, dtype.part().byteSize()), dtype, shape);
  }

  /** Writes at the buffer's position, and advances it. */
  static void fill(Buffer buffer, Tensor tensor, DType target) {
    if (Checks.given(buffer, "copyTo", "the buffer").isReadOnly()) {
      throw new IllegalArgumentException("copyTo: the buffer is read-only");
    }
    DType dtype = HostData.readAs(Operands.live("copyTo", tensor, "the tensor"), target);
    int left = HostData.fitting(HostData.numbersIn(tensor, dtype), buffer.remaining());
    try (HostData data = HostData.reading(tensor, dtype)) {
      Object chunk = chunkFor(buffer, left);
      for (; left > 0; left -= CHUNK) {
        data.read(chunk, 0, Math.min(left, CHUNK));
        transfer(buffer, chunk, Math.min(left, CHUNK), true);
      }
    }
  }

  static void fillBytes(ByteBuffer bytes, Tensor tensor) {
    DType dtype = tensor.dtype();
    Buffer elements = view(Checks.given(bytes, "copyTo", "the buffer"), dtype.part().byteSize());
    fill(elements, tensor, dtype);
    bytes.position(bytes.position() + elements.position() * dtype.part().byteSize());
  }

  /**
   * The remaining bytes as integers of this width, which honour the byte order and keep all bits.
   */
  private static Buffer view(ByteBuffer bytes, int width) {
    switch (width) {
      case Short.BYTES:
        return bytes.asShortBuffer();
      case Integer.BYTES:
        return bytes.asIntBuffer();
      case Long.BYTES:
        return bytes.asLongBuffer();
      default:
        return bytes.slice();
    }
  }

  private static Object chunkFor(Buffer buffer, int total) {
    Class<?> element = byte.class;
    if (buffer instanceof ShortBuffer) {
      element = short.class;
    } else if (buffer instanceof IntBuffer) {
      element = int.class;
    } else if (buffer instanceof LongBuffer) {
      element = long.class;
    } else if (buffer instanceof FloatBuffer) {
      element = float.class;
    } else if (buffer instanceof DoubleBuffer) {
      element = double.class;
    }
    return Array.newInstance(element, Math.min(total, CHUNK));
  }

  private static Buffer transfer(Buffer buffer, Object chunk, int count, boolean put) {
    if (chunk instanceof short[]) {
      ShortBuffer b = (ShortBuffer) buffer;
      return put ? b.put((short[]) chunk, 0, count) : b.get((short[]) chunk, 0, count);
    } else if (chunk instanceof int[]) {
      IntBuffer b = (IntBuffer) buffer;
      return put ? b.put((int[]) chunk, 0, count) : b.get((int[]) chunk, 0, count);
    } else if (chunk instanceof long[]) {
      LongBuffer b = (LongBuffer) buffer;
      return put ? b.put((long[]) chunk, 0, count) : b.get((long[]) chunk, 0, count);
    } else if (chunk instanceof float[]) {
      FloatBuffer b = (FloatBuffer) buffer;
      return put ? b.put((float[]) chunk, 0, count) : b.get((float[]) chunk, 0, count);
    } else if (chunk instanceof double[]) {
      DoubleBuffer b = (DoubleBuffer) buffer;
      return put ? b.put((double[]) chunk, 0, count) : b.get((double[]) chunk, 0, count);
    }
    ByteBuffer b = (ByteBuffer) buffer;
    return put ? b.put((byte[]) chunk, 0, count) : b.get((byte[]) chunk, 0, count);
  }
}
