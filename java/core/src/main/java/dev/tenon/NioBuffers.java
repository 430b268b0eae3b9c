package dev.tenon;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/**
 * Copies between tensors and NIO buffers, in one pass. The JVM does the copying, since it survives
 * a mapped file that has been cut short, where native code would not.
 */
final class NioBuffers {
  /** In elements. A garbage collection waits for a copy to end, so each is short. */
  private static final int PIECE = 1 << 18;

  private NioBuffers() {}

  /** Reads the remaining elements, and leaves the buffer's position alone. */
  static Tensor toTensor(Buffer buffer, DType dtype, long[] shape) {
    Buffer source = Checks.given(buffer, "of", "the buffer").duplicate();
    int end = source.limit();
    try (HostData data =
        HostData.writing("of", dtype, shape, HostData.elementsIn(source.remaining(), dtype))) {
      while (source.position() < end) {
        int count = Math.min(end - source.position(), PIECE);
        put(like(source, data.nextToWrite(count)), source.limit(source.position() + count));
      }
      return data.finish();
    }
  }

  static Tensor bytesToTensor(ByteBuffer bytes, DType dtype, long[] shape) {
    int width = Checks.given(dtype, "of", "the dtype").byteSize();
    if (Checks.given(bytes, "of", "the buffer").remaining() % width != 0) {
      throw new IllegalArgumentException(
          "of: " + bytes.remaining() + " bytes are no whole number of " + dtype + " elements");
    } else if (dtype == DType.BOOL) {
      // Any byte but 0 is true.
      try (Tensor raw = bytesToTensor(bytes, DType.UINT8, shape)) {
        return raw.astype(dtype);
      }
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
      for (; left > 0; left -= PIECE) {
        put(buffer, like(buffer, data.nextToRead(Math.min(left, PIECE))));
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

  /** The bytes as a buffer of the same type as {@code model}. */
  private static Buffer like(Buffer model, ByteBuffer bytes) {
    if (model instanceof ShortBuffer) {
      return bytes.asShortBuffer();
    } else if (model instanceof IntBuffer) {
      return bytes.asIntBuffer();
    } else if (model instanceof LongBuffer) {
      return bytes.asLongBuffer();
    } else if (model instanceof FloatBuffer) {
      return bytes.asFloatBuffer();
    }
    return model instanceof DoubleBuffer ? bytes.asDoubleBuffer() : bytes;
  }

  private static void put(Buffer to, Buffer from) {
    if (to instanceof ShortBuffer) {
      ((ShortBuffer) to).put((ShortBuffer) from);
    } else if (to instanceof IntBuffer) {
      ((IntBuffer) to).put((IntBuffer) from);
    } else if (to instanceof LongBuffer) {
      ((LongBuffer) to).put((LongBuffer) from);
    } else if (to instanceof FloatBuffer) {
      ((FloatBuffer) to).put((FloatBuffer) from);
    } else if (to instanceof DoubleBuffer) {
      ((DoubleBuffer) to).put((DoubleBuffer) from);
    } else {
      ((ByteBuffer) to).put((ByteBuffer) from);
    }
  }
}
