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

  private final List<Long> taken = new ArrayList<>();

  /** Returns the stream for a draw from the source that has this counter. */
  static long next(AtomicLong counter) {
    ToLongFunction<AtomicLong> source = SOURCE.get();
    return source == null ? counter.getAndIncrement() : source.applyAsLong(counter);
  }

  /** Whether this thread is running such a block, for the first time or again. */
  static boolean isInBlock() {
    return SOURCE.get() != null;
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
    var streams = taken.iterator();
    T result =
        with(
            counter -> {
              if (!streams.hasNext()) {
                throw miscount("more");
              }
              return streams.next();
            },
            block);
    if (streams.hasNext()) {
      throw miscount("fewer");
    }
    return result;
  }

  private static IllegalStateException miscount(String how) {
    return new IllegalStateException(
        "checkpoint: the function drew " + how + " random tensors the second time than the first");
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
