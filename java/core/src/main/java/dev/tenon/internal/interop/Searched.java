package dev.tenon.internal.interop;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Remembers when large immutable values were searched. What such a value held before a scope opened
 * is not that scope's to free, so a history that grows by a step in each scope is searched once.
 * The values are held weakly, and by identity.
 */
public final class Searched {
  /** The time of a value that holds no tensors, which no search needs to open again. */
  static final long ALWAYS = 0;

  static final long NEVER = Long.MAX_VALUE;

  private static final Map<Key, Long> TIMES = new ConcurrentHashMap<>();
  private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();
  private static final AtomicLong CLOCK = new AtomicLong(ALWAYS);
  private static final AtomicLong LAST_ADOPTION = new AtomicLong(ALWAYS);

  private Searched() {}

  /** Returns the time, to be read before a scope makes its first tensor. */
  public static long now() {
    return CLOCK.get();
  }

  /** Notes that some scope that is open may now own a tensor older than itself. */
  public static void noteAdoption() {
    LAST_ADOPTION.accumulateAndGet(CLOCK.incrementAndGet(), Math::max);
  }

  /** Returns the latest time whose values a scope that opened at {@code opened} may pass over. */
  static long trustedBy(long opened) {
    return LAST_ADOPTION.get() > opened ? ALWAYS : opened;
  }

  static long timeOf(Object value) {
    return TIMES.isEmpty() ? NEVER : TIMES.getOrDefault(new Key(value, null), NEVER);
  }

  static void add(Object value, boolean hasTensors) {
    for (Reference<?> key = COLLECTED.poll(); key != null; key = COLLECTED.poll()) {
      TIMES.remove((Key) key);
    }
    TIMES.putIfAbsent(new Key(value, COLLECTED), hasTensors ? CLOCK.incrementAndGet() : ALWAYS);
  }

  private static final class Key extends WeakReference<Object> {
    private final int hash;

    Key(Object value, @Nullable ReferenceQueue<Object> queue) {
      super(value, queue);
      hash = System.identityHashCode(value);
    }

    @Override
    public int hashCode() {
      return hash;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean equals(@Nullable Object other) {
      Object value = get();
      return this == other
          || (value != null && other instanceof Key && value == ((Key) other).get());
    }
  }
}
