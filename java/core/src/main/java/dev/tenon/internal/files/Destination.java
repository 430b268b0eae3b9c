package dev.tenon.internal.files;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** A stream that the library writes to. */
public final class Destination extends Port {
  private final OutputStream out;

  private Destination(OutputStream out) {
    this.out = out;
  }

  /**
   * Runs one native method that writes to {@code out}, and passes on whatever the stream throws.
   */
  public static void write(OutputStream out, Writer writer) throws IOException {
    Destination destination = new Destination(out);
    try {
      writer.write(destination);
    } catch (IOException e) {
      destination.<IOException>rethrow();
      throw e;
    }
  }

  @Override
  int move(ByteBuffer buffer, long position) throws IOException {
    if (out instanceof ChannelStream) {
      ((ChannelStream) out).write(buffer);
    }
    while (buffer.hasRemaining()) {
      byte[] chunk = chunk(buffer.remaining());
      int count = Math.min(chunk.length, buffer.remaining());
      buffer.get(chunk, 0, count);
      out.write(chunk, 0, count);
    }
    return buffer.position();
  }

  /** Calls a native method. */
  public interface Writer {
    /** Writes to the destination. */
    void write(Destination destination) throws IOException;
  }
}
