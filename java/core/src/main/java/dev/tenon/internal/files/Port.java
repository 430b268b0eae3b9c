package dev.tenon.internal.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What the library calls back to move bytes. */
abstract class Port {
  /** The most that passes through the Java heap at once. */
  private static final int CHUNK_BYTES = 1 << 16;

  private @Nullable Throwable failure;
  private byte[] chunk = new byte[0];

  /**
   * Moves all of the buffer's bytes, unless the input ends, and returns the count.
   *
   * <p>The buffer is a tensor's own memory, valid only until this returns. No code but the JDK's
   * may see it, since a stream or a file system that kept it could crash the JVM.
   */
  abstract int move(ByteBuffer buffer, long position) throws IOException;

  /** Called by the library, which sees a failure as -1, and so never has an exception pending. */
  final int transfer(ByteBuffer buffer, long position) {
    try {
      return failure == null ? move(buffer, position) : -1;
    } catch (Throwable e) {
      failure = e;
      return -1;
    }
  }

  /** Throws what {@link #move} threw, if anything, as it is. */
  @SuppressWarnings("unchecked") // Streams written in Clojure or Kotlin throw whatever they like.
  final <E extends Throwable> void rethrow() throws E {
    if (failure != null) {
      throw (E) failure;
    }
  }

  /** Returns an array through which to copy some of {@code count} bytes. */
  final byte[] chunk(long count) {
    if (chunk.length < Math.min(count, CHUNK_BYTES)) {
      chunk = new byte[(int) Math.min(count, CHUNK_BYTES)];
    }
    return chunk;
  }

  /** Returns the system's failure, made to name the caller's file: it may name none, or another. */
  static IOException naming(Path file, IOException failure) {
    String name = file.toString();
    String reason = failure.getMessage();
    if (failure instanceof ClosedChannelException) {
      return failure; // An interrupt, which callers know by its type.
    } else if (failure instanceof FileSystemException) {
      if (name.equals(((FileSystemException) failure).getFile())) {
        return failure;
      }
      reason = ((FileSystemException) failure).getReason();
    }
    IOException named;
    if (failure instanceof NoSuchFileException) {
      named = new NoSuchFileException(name, null, reason);
    } else if (failure instanceof AccessDeniedException) {
      named = new AccessDeniedException(name, null, reason);
    } else {
      named = new FileSystemException(name, null, reason == null ? failure.toString() : reason);
    }
    named.initCause(failure);
    return named;
  }
}
