package dev.tenon.internal.files;

import dev.tenon.internal.Json;
import dev.tenon.internal.load.NativeLoader;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file or a stream that the library reads. */
public abstract class Origin extends Port {
  private static final long UNKNOWN_SIZE = -1;

  private final @Nullable Path file;
  private final long size;
  private List<String> names = List.of();

  private Origin(@Nullable Path file, long size) {
    this.file = file;
    this.size = size;
  }

  /** Opens a file, which {@link #read} closes. */
  public static Origin of(Path file) throws IOException {
    NativeLoader.ensureLoaded();
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      if (attributes.isDirectory()) {
        throw new FileSystemException(file.toString(), null, "Is a directory");
      } else if (!attributes.isRegularFile()) {
        return new Sequential(file, UNKNOWN_SIZE, Files.newInputStream(file));
      } else if (file.getFileSystem() != FileSystems.getDefault()) {
        // Not a channel: for that, the zip file system inflates the whole entry into the heap.
        return new Sequential(file, attributes.size(), Files.newInputStream(file));
      }
      FileChannel channel = FileChannel.open(file);
      try {
        // The channel's size, since the name may have passed to a new file in the meantime.
        return new Local(file, channel.size(), channel);
      } catch (IOException e) {
        channel.close();
        throw e;
      }
    } catch (IOException e) {
      throw naming(file, e);
    }
  }

  /** Wraps a caller's stream, which stays open. */
  public static Origin of(InputStream in) {
    NativeLoader.ensureLoaded();
    return new Sequential(null, UNKNOWN_SIZE, in);
  }

  /**
   * Runs one native method on this origin. A fault in a file's contents is never a {@link
   * FileSystemException}, and a failure of the system to read it always is.
   */
  public final <T> T read(Parser<T> parser) throws IOException {
    try {
      return parser.parse(this);
    } catch (IOException fault) {
      try {
        this.<IOException>rethrow();
      } catch (IOException e) {
        throw file == null ? e : naming(file, e);
      }
      String message = (file == null ? "the stream" : file) + ": " + fault.getMessage();
      throw isSpent() ? new EOFException(message) : new IOException(message);
    } finally {
      release();
    }
  }

  /** Returns the names of the tensors that were read. */
  public final List<String> names() {
    return names;
  }

  /** Called by the library. */
  final void setNames(String json) {
    names = Json.strings(Json.parse(json), "the names");
  }

  /** Called by the library; negative if unknown. */
  final long size() {
    return size;
  }

  /** Called by the library: whether the size is sure, and any position can be read at any time. */
  abstract boolean isExact();

  /** Whether this is a caller's stream that was already at its end. */
  abstract boolean isSpent();

  abstract Closeable resource();

  private void release() {
    try {
      if (file != null) {
        resource().close();
      }
    } catch (IOException ignored) {
      // Nothing was written, and throwing now would leak the tensors that were read.
    }
  }

  /**
   * Calls a native method.
   *
   * @param <T> its result
   */
  public interface Parser<T> {
    /** Reads from the origin. */
    T parse(Origin origin) throws IOException;
  }

  /** A regular file of the JDK's own file system, read straight into the tensor. */
  private static final class Local extends Origin {
    private final FileChannel channel;

    Local(Path file, long size, FileChannel channel) {
      super(file, size);
      this.channel = channel;
    }

    @Override
    int move(ByteBuffer buffer, long position) throws IOException {
      buffer.limit((int) Math.max(0, Math.min(buffer.capacity(), size() - position)));
      return ParallelRead.fill(channel, buffer, position);
    }

    @Override
    boolean isExact() {
      return true;
    }

    @Override
    boolean isSpent() {
      return false;
    }

    @Override
    Closeable resource() {
      return channel;
    }
  }

  /** A stream, of which no byte is taken before it is asked for. */
  private static final class Sequential extends Origin {
    private final InputStream in;
    private long taken;

    Sequential(@Nullable Path file, long size, InputStream in) {
      super(file, size);
      this.in = in;
    }

    @Override
    int move(ByteBuffer buffer, long position) throws IOException {
      // Only a file is skipped in: on a pipe, skip() throws.
      while (taken < position && size() != UNKNOWN_SIZE) {
        long skipped = in.skip(position - taken);
        if (skipped <= 0) {
          break;
        }
        taken += skipped;
      }
      while (taken < position) {
        if (take(chunk(position - taken), position - taken) == 0) {
          return 0;
        }
      }
      byte[] chunk = chunk(buffer.remaining());
      for (int count = 1; count > 0 && buffer.hasRemaining(); ) {
        count = take(chunk, buffer.remaining());
        buffer.put(chunk, 0, count);
      }
      return buffer.position();
    }

    private int take(byte[] chunk, long wanted) throws IOException {
      int count = in.readNBytes(chunk, 0, (int) Math.min(chunk.length, wanted));
      taken += count;
      return count;
    }

    @Override
    boolean isExact() {
      return false;
    }

    @Override
    boolean isSpent() {
      return taken == 0 && super.file == null;
    }

    @Override
    Closeable resource() {
      return in;
    }
  }
}
