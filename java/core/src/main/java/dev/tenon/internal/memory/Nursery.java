package dev.tenon.internal.memory;

import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * The newest handles of one thread, which lists them with no atomic instruction. Other threads only
 * read it. Most handles are closed before it is full, and never reach their stripe's own list.
 *
 * <p>It is never reused, since storing into a young array spares G1's write barrier its fence.
 */
final class Nursery {
  static final int CAPACITY = 64;

  private final WeakReference<Thread> owner;
  private final @Nullable Handle[] handles = new Handle[CAPACITY];
  private int size;

  /** Makes one for this thread, to follow {@code last}. */
  Nursery(@Nullable Nursery last) {
    owner = last != null && last.isOwn() ? last.owner : new WeakReference<>(Thread.currentThread());
  }

  /** Returns false, and does nothing, if it is full or another thread's. */
  boolean add(Handle handle) {
    if (size == CAPACITY || !isOwn()) {
      return false;
    }
    // Whoever finds the handle must find its tensor too.
    VarHandle.releaseFence();
    handles[size++] = handle;
    return true;
  }

  /** Returns whether no other thread will add to it. */
  boolean canBeReplaced() {
    Thread thread = owner.get();
    return thread == null || isOwn() || !thread.isAlive();
  }

  /** Returns how many handles it has been given, or lately had. */
  int size() {
    return size;
  }

  /** Copies its live handles to {@code list} from {@code size} on, and returns where they end. */
  int copyLive(@Nullable Handle[] list, int size) {
    int end = size;
    for (Handle handle : handles) {
      if (handle != null && handle.id() != Handle.CLOSED) {
        list[end++] = handle;
      }
    }
    VarHandle.acquireFence();
    return end;
  }

  private boolean isOwn() {
    return Thread.currentThread() == owner.get();
  }
}
