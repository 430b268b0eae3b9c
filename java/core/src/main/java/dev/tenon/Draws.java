package dev.tenon;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The random streams that a block took, so that it draws the same numbers when it is run again. */
final class Draws {
  /** Null outside such a block, so that a pooled thread keeps nothing of Tenon's. */
  private static final ThreadLocal<@Nullable ToLongFunction<AtomicLong>> SOURCE =
      new ThreadLocal<>();

  private static final ThreadLocal<@Nullable Draws> REPLAYING = new ThreadLocal<>();

  private final List<Long> taken = new ArrayList<>();

  /** Returns the stream for a draw from the source that has this counter. */
  static long next(AtomicLong counter) {
    ToLongFunction<AtomicLong> source = SOURCE.get();
    return source == null ? counter.getAndIncrement() : source.applyAsLong(counter);
  }

  /** Whether this thread is running a block for the second time. */
  static boolean isReplaying() {
    return REPLAYING.get() != null;
  }

  <T> T record(Supplier<T> block) {
    ToLongFunction<AtomicLong> outer = SOURCE.get();
    return with(
        counter -> {
          long stream = outer == null ? counter.getAndIncrement() : outer.applyAsLong(counter);
          taken.add(stream);
          return stream;
        },
        block);
  }

  <T> T replay(Supplier<T> block) {
    Draws outer = REPLAYING.get();
    REPLAYING.set(this);
    try {
      var streams = taken.iterator();
      return with(
          counter -> {
            if (!streams.hasNext()) {
              throw new IllegalStateException(
                  "checkpoint: the function drew more random tensors the second time than the"
                      + " first");
            }
            return streams.next();
          },
          block);
    } finally {
      REPLAYING.set(outer);
    }
  }

  private static <T> T with(ToLongFunction<AtomicLong> source, Supplier<T> block) {
    ToLongFunction<AtomicLong> outer = SOURCE.get();
    SOURCE.set(source);
    try {
      return block.get();
    } finally {
      SOURCE.set(outer);
    }
  }
}
