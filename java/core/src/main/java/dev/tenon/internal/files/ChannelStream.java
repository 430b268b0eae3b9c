package dev.tenon.internal.files;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A stream over one of the JDK's own channels, which may be shown a tensor's memory. */
final class ChannelStream extends OutputStream {
  private final FileChannel channel;

  ChannelStream(FileChannel channel) {
    this.channel = channel;
  }

  void write(ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      channel.write(bytes);
    }
  }

  @Override
  public void write(byte[] bytes, int start, int count) throws IOException {
    write(ByteBuffer.wrap(bytes, start, count));
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value});
  }
}
