package dev.tenon;

import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.Arrays;

/**
 * What stands for a tensor in a serialization stream. Stored streams name this class, so it keeps
 * its name, and reads every version that it ever wrote.
 */
final class SerializedTensor implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int VERSION = 1;
  private static final int CHUNK_BYTES = 1 << 16;

  private transient Tensor tensor;

  SerializedTensor(Tensor tensor) {
    this.tensor = tensor;
  }

  /**
   * Writes the tensor.
   *
   * @serialData the version and then the rank, as unsigned bytes; each size, as a {@code long}; the
   *     name of the {@link DType}, as UTF; the elements, row-major and little-endian
   */
  private void writeObject(ObjectOutputStream out) throws IOException {
    out.defaultWriteObject();
    out.writeByte(VERSION);
    out.writeByte(tensor.ndim());
    for (long size : tensor.shape()) {
      out.writeLong(size);
    }
    out.writeUTF(tensor.dtype().name());
    try (HostData data = HostData.reading(tensor, tensor.dtype())) {
      byte[] chunk = new byte[(int) Math.min(data.byteSize(), CHUNK_BYTES)];
      for (long left = data.byteSize(); left > 0; left -= chunk.length) {
        int count = (int) Math.min(left, chunk.length);
        data.read(chunk, 0, count);
        out.write(chunk, 0, count);
      }
    }
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    int version = in.readUnsignedByte();
    if (version != VERSION) {
      throw new InvalidObjectException(
          "the tensor is in serial format " + version + ", which needs a newer Tenon");
    }
    long[] shape = new long[in.readUnsignedByte()];
    for (int axis = 0; axis < shape.length; axis++) {
      shape[axis] = in.readLong();
    }
    String dtype = in.readUTF();
    // Large storage is mapped, not touched, so a stream that lies about its size costs little.
    try (HostData data = HostData.writing("readObject", DType.valueOf(dtype), shape, -1)) {
      byte[] chunk = new byte[(int) Math.min(data.byteSize(), CHUNK_BYTES)];
      for (long left = data.byteSize(); left > 0; left -= chunk.length) {
        int count = (int) Math.min(left, chunk.length);
        in.readFully(chunk, 0, count);
        data.write(chunk, 0, count);
      }
      // Whoever deserializes, such as a framework's cache, doesn't know of the caller's scope.
      try (Scope scope = Scope.open()) {
        tensor = scope.detach(data.finish());
      }
    } catch (IllegalArgumentException e) {
      String what = dtype + Arrays.toString(shape);
      throw new InvalidObjectException("no tensor is " + what + ": " + e.getMessage());
    }
  }

  private Object readResolve() {
    return tensor;
  }
}
