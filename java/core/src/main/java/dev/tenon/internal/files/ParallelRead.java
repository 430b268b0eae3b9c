package dev.tenon.internal.files;

import dev.tenon.internal.RuntimeSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Fills a large buffer from several threads, which share the page faults and the copying. */
final class ParallelRead implements Runnable {
  private static final int PIECE_BYTES = 4 << 20;

  /** More than this gain nothing: memory is then the limit. */
  private static final int MAX_THREADS = 8;

  private final FileChannel channel;
  private final ByteBuffer buffer;
  private final long position;
  private final AtomicLong next = new AtomicLong();

  /** The bytes before this are all there; it drops if the file shrinks. */
  private final AtomicInteger end;

  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  private ParallelRead(FileChannel channel, ByteBuffer buffer, long position) {
    this.channel = channel;
    this.buffer = buffer;
    this.position = position;
    this.end = new AtomicInteger(buffer.limit());
  }

  /** Fills a buffer from its start, unless the file ends, and returns the count. */
  static int fill(FileChannel channel, ByteBuffer buffer, long position) throws IOException {
    int pieces = buffer.limit() / PIECE_BYTES;
    if (pieces < 2) {
      return fillPiece(channel, buffer, position);
    }
    int threads = Math.min(Math.min(pieces, MAX_THREADS), RuntimeSettings.threads());
    return new ParallelRead(channel, buffer, position).runOn(threads);
  }

  /** Returns the buffer's position at the end; {@code origin} is the file's for its index 0. */
  private static int fillPiece(FileChannel channel, ByteBuffer piece, long origin)
      throws IOException {
    int count = 0;
    while (count >= 0 && piece.hasRemaining()) {
      count = channel.read(piece, origin + piece.position());
    }
    return piece.position();
  }

  private int runOn(int threads) throws IOException {
    @Nullable Thread[] helpers = new Thread[threads - 1];
    try {
      for (int i = 0; i < helpers.length; i++) {
        Thread helper = new Thread(null, this, "tenon-read", 0, false);
        helpers[i] = helper;
        helper.setDaemon(true);
        helper.start();
      }
    } catch (OutOfMemoryError noMoreThreads) {
      // Those that did start share the work.
    } finally {
      run();
      awaitAll(helpers);
    }
    Throwable thrown = failure.get();
    if (thrown instanceof Error) {
      throw (Error) thrown;
    } else if (thrown != null) {
      throw thrown instanceof IOException ? (IOException) thrown : new IOException(thrown);
    }
    return end.get();
  }

  @Override
  public void run() {
    try {
      while (failure.get() == null) {
        long start = next.getAndAdd(PIECE_BYTES);
        if (start >= end.get()) {
          return;
        }
        int limit = (int) Math.min(start + PIECE_BYTES, buffer.limit());
        ByteBuffer piece = buffer.duplicate().position((int) start).limit(limit);
        int reached = fillPiece(channel, piece, position);
        if (reached < limit) {
          end.accumulateAndGet(reached, Math::min);
        }
      }
    } catch (Throwable e) {
      // An interrupt closes the channel under the helpers too, but it is the cause.
      if (!failure.compareAndSet(null, e) && Thread.currentThread().isInterrupted()) {
        failure.set(e);
      }
    }
  }

  /** Not even an interrupt may cut this short: the memory is freed once the caller returns. */
  private static void awaitAll(@Nullable Thread[] helpers) {
    boolean interrupted = false;
    for (Thread helper : helpers) {
      while (helper != null && helper.isAlive()) {
        try {
          helper.join();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
