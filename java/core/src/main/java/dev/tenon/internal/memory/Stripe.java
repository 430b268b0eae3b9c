package dev.tenon.internal.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A list of live handles, which must stay reachable to be told that their tensors are gone. Threads
 * spread over several lists, where {@code Cleaner} would put them all behind one lock.
 */
final class Stripe {
  /** Tiny tensors and views barely count as bytes, so this many prompt a collection too. */
  private static final int LEAST_CAPACITY = 1 << 17;

  private static final Stripe[] ALL = new Stripe[32];

  static {
    for (int i = 0; i < ALL.length; i++) {
      ALL[i] = new Stripe();
    }
  }

  private @Nullable Handle first;
  private int size;
  private long added;
  private int capacity = LEAST_CAPACITY;

  // Keeps neighbouring stripes off each other's cache lines.
  @SuppressWarnings("unused")
  private long p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15;

  static Stripe ofThisThread() {
    return ALL[(int) Thread.currentThread().getId() & (ALL.length - 1)];
  }

  /** Returns the number of live handles. */
  static long total() {
    long total = 0;
    for (Stripe stripe : ALL) {
      synchronized (stripe) {
        total += stripe.size;
      }
    }
    return total;
  }

  /** Returns the number of handles that there have ever been. */
  static long totalAdded() {
    long total = 0;
    for (Stripe stripe : ALL) {
      synchronized (stripe) {
        total += stripe.added;
      }
    }
    return total;
  }

  /** Returns the id of each live handle. */
  static long[] ids() {
    LongStream.Builder ids = LongStream.builder();
    for (Stripe stripe : ALL) {
      synchronized (stripe) {
        for (Handle handle = stripe.first; handle != null; handle = handle.next) {
          ids.add(handle.id());
        }
      }
    }
    return ids.build().toArray();
  }

  /** Frees each handle whose tensor is gone, without waiting for the JVM to enqueue it. */
  static void sweep() {
    for (Stripe stripe : ALL) {
      for (Handle handle : stripe.forgotten()) {
        handle.free();
      }
    }
  }

  /** Adds a handle, and returns the number of handles if that calls for a collection, else 0. */
  synchronized int add(Handle handle) {
    handle.next = first;
    if (first != null) {
      first.previous = handle;
    }
    first = handle;
    added++;
    return ++size > capacity ? size : 0;
  }

  /** The caller holds this stripe's lock. */
  void remove(Handle handle) {
    if (handle.previous == null) {
      first = handle.next;
    } else {
      handle.previous.next = handle.next;
    }
    if (handle.next != null) {
      handle.next.previous = handle.previous;
    }
    handle.previous = null;
    handle.next = null;
    size--;
  }

  private synchronized List<Handle> forgotten() {
    List<Handle> forgotten = new ArrayList<>();
    for (Handle handle = first; handle != null; handle = handle.next) {
      if (handle.get() == null) {
        forgotten.add(handle);
      }
    }
    capacity = Math.max(LEAST_CAPACITY, 2 * (size - forgotten.size()));
    return forgotten;
  }
}
