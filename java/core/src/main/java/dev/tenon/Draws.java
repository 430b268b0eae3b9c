package dev.tenon;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides the random streams of a block: the same ones when a checkpoint runs again, and
 * placeholders while a fused function is traced.
 */
final class Draws {
  /** Null outside such a block, so that a pooled thread keeps nothing of Tenon's. */
  private static final ThreadLocal<@Nullable ToLongFunction<AtomicLong>> SOURCE =
      new ThreadLocal<>();

  /** While this thread traces a fused function: the counters of the sources that it has made. */
  private static final ThreadLocal<@Nullable Set<AtomicLong>> TRACED = new ThreadLocal<>();

  /** Spares other threads a look at that. */
  private static final AtomicInteger TRACES = new AtomicInteger();

  private final List<Long> taken = new ArrayList<>();

  /** Returns the stream for a draw from the source that has this counter. */
  static long next(AtomicLong counter) {
    return nextOf(SOURCE.get(), counter);
  }

  /** Whether this thread is running such a block, for the first time or again. */
  static boolean isInBlock() {
    return SOURCE.get() != null;
  }

  /** Returns the counter for a new source. */
  static AtomicLong newCounter() {
    AtomicLong counter = new AtomicLong();
    Set<AtomicLong> own = TRACED.get();
    if (own != null) {
      own.add(counter);
    }
    return counter;
  }

  static boolean isTracing() {
    return TRACES.get() > 0 && TRACED.get() != null;
  }

  /**
   * Gives a block the streams from {@code first} on, and lists the source of each. A source that
   * the block itself seeds would start anew on each call, so that keeps its own streams.
   */
  static <T> T tracing(long first, List<AtomicLong> sources, Supplier<T> block) {
    Set<AtomicLong> own = new HashSet<>();
    TRACED.set(own);
    TRACES.incrementAndGet();
    try {
      return with(
          counter -> {
            if (own.contains(counter)) {
              return counter.getAndIncrement();
            }
            sources.add(counter);
            return first + sources.size() - 1;
          },
          block);
    } finally {
      TRACES.decrementAndGet();
      TRACED.set(null);
    }
  }

  /**
   * Gives a block the streams that were taken for it from these counters, and after those new ones.
   * What it leaves goes back, unless another thread has drawn since.
   */
  static <T> T startingWith(List<AtomicLong> counters, long[] streams, Supplier<T> block) {
    ToLongFunction<AtomicLong> outer = SOURCE.get();
    List<@Nullable AtomicLong> unused = new ArrayList<>(counters);
    try {
      return with(
          counter -> {
            int place = unused.indexOf(counter);
            if (place < 0) {
              return nextOf(outer, counter);
            }
            unused.set(place, null);
            return streams[place];
          },
          block);
    } finally {
      for (int place = streams.length - 1; place >= 0 && outer == null; place--) {
        AtomicLong counter = unused.get(place);
        if (counter != null) {
          counter.compareAndSet(streams[place] + 1, streams[place]);
        }
      }
    }
  }

  private static long nextOf(@Nullable ToLongFunction<AtomicLong> source, AtomicLong counter) {
    return source == null ? counter.getAndIncrement() : source.applyAsLong(counter);
  }

  <T> T record(Supplier<T> block) {
    ToLongFunction<AtomicLong> outer = SOURCE.get();
    return with(
        counter -> {
          long stream = nextOf(outer, counter);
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
