package dev.tenon.internal.memory;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A list of handles, which must stay reachable to be told that their tensors are gone. Threads
 * spread over several lists, where {@code Cleaner} would put them all behind one lock.
 *
 * <p>A closed handle stays listed until the list is full, so closing takes no lock. Nor does
 * adding, for the one thread that has the stripe's {@link Nursery}.
 */
final class Stripe {
  /** Tiny tensors and views barely count as bytes, so this many prompt a collection too. */
  private static final int LEAST_CAPACITY = 1 << 17;

  private static final int LEAST_ROOM = 256;
  private static final Handle[] NONE = {};

  private static final Stripe[] ALL = new Stripe[32];

  static {
    for (int i = 0; i < ALL.length; i++) {
      ALL[i] = new Stripe();
    }
  }

  /** Changed under the lock, but read without it. */
  private @Nullable Nursery nursery;

  private @Nullable Handle[] handles = NONE;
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
      total += stripe.count();
    }
    return total;
  }

  /** Returns whether any handle is live. A list without one is let go. */
  static boolean hasLive() {
    boolean hasLive = false;
    for (Stripe stripe : ALL) {
      synchronized (stripe) {
        while (stripe.size > 0 && stripe.get(stripe.size - 1).id() == Handle.CLOSED) {
          stripe.handles[--stripe.size] = null;
        }
        if (stripe.size == 0) {
          stripe.handles = NONE;
        }
        hasLive |= stripe.size > 0 || !stripe.young().isEmpty();
      }
    }
    return hasLive;
  }

  /** Returns the number of handles that there have ever been. */
  static long totalAdded() {
    long total = 0;
    for (Stripe stripe : ALL) {
      synchronized (stripe) {
        total += stripe.added + (stripe.nursery == null ? 0 : stripe.nursery.size());
      }
    }
    return total;
  }

  /** Returns the id of each live handle. */
  static long[] ids() {
    LongStream.Builder ids = LongStream.builder();
    for (Stripe stripe : ALL) {
      for (Handle handle : stripe.live()) {
        ids.add(handle.id());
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
  int add(Handle handle) {
    Nursery young = nursery;
    return young != null && young.add(handle) ? 0 : addToList(handle);
  }

  private synchronized int addToList(Handle handle) {
    int excess = handles.length - size > Nursery.CAPACITY ? 0 : renew();
    handles[size++] = handle;
    added++;
    Nursery last = nursery;
    if (last == null || last.canBeReplaced()) {
      Nursery next = new Nursery(last);
      if (last != null) {
        added += last.size();
        size = last.copyLive(handles, size);
      }
      nursery = next;
    }
    return excess;
  }

  /** Returns what {@link #add} does. */
  private int renew() {
    dropClosed();
    // It fills up again at the capacity, and past that after each further eighth.
    int room = size < capacity ? Math.min(size, capacity - size) : size / 8;
    handles = Arrays.copyOf(handles, size + Math.max(room, LEAST_ROOM) + Nursery.CAPACITY);
    return size >= capacity ? size : 0;
  }

  /** The caller holds this stripe's lock. */
  private void dropClosed() {
    // It calls nothing, so a stack overflow can't leave the list half moved.
    int kept = 0;
    for (int i = 0; i < size; i++) {
      Handle handle = handles[i];
      handles[i] = null;
      if (handle != null && handle.id != Handle.CLOSED) {
        handles[kept++] = handle;
      }
    }
    size = kept;
  }

  private Handle get(int i) {
    return Objects.requireNonNull(handles[i]);
  }

  /** Returns the nursery's live handles. The caller holds this stripe's lock. */
  private List<Handle> young() {
    Handle[] live = new Handle[Nursery.CAPACITY];
    return Arrays.asList(live).subList(0, nursery == null ? 0 : nursery.copyLive(live, 0));
  }

  private synchronized int count() {
    dropClosed();
    return size + young().size();
  }

  private synchronized List<Handle> live() {
    dropClosed();
    List<Handle> live = new ArrayList<>(young());
    for (int i = 0; i < size; i++) {
      live.add(get(i));
    }
    return live;
  }

  private synchronized List<Handle> forgotten() {
    dropClosed();
    List<Handle> young = young();
    List<Handle> forgotten = new ArrayList<>();
    for (int i = 0; i < size + young.size(); i++) {
      Handle handle = i < size ? get(i) : young.get(i - size);
      if (handle.get() == null) {
        forgotten.add(handle);
      }
    }
    capacity = Math.max(LEAST_CAPACITY, 2 * (size - forgotten.size()));
    return forgotten;
  }
}
