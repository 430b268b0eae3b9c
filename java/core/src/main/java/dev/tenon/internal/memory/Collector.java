package dev.tenon.internal.memory;

import dev.tenon.internal.jni.Natives;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.ReentrantLock;

/** Prompts garbage collections, which native memory doesn't do by itself. */
public final class Collector {
  /** After a collection, the next waits this many times as long as it took. */
  private static final int REST_FACTOR = 4;

  /** Growth that doesn't wait. A larger heap is dearer to collect, so it may grow by its size. */
  private static final long URGENT_GROWTH = 512L << 20;

  /** About what a handle costs in the library, beside its elements. */
  private static final long HANDLE_BYTES = 512;

  /** Held while forgotten tensors are freed, so that a collection ends with none half done. */
  private static final ReentrantLock LOCK = new ReentrantLock();

  private static volatile long restUntil = System.nanoTime();
  private static volatile long heapLeft;

  private Collector() {}

  /**
   * Collects, unless it is too soon after the last time.
   *
   * @param growth the bytes added since the last collection, or a negative number to insist
   * @return whether forgotten tensors have been freed
   */
  public static boolean collect(long growth) {
    long seen = restUntil;
    boolean insist = growth < 0;
    if (!insist && System.nanoTime() - seen < 0 && growth < Math.max(URGENT_GROWTH, heapLeft)) {
      return false;
    }
    LOCK.lock();
    try {
      // A thread that waited for another's collection needn't repeat it.
      if (insist || restUntil == seen) {
        long start = System.nanoTime();
        collectHeap();
        long end = System.nanoTime();
        heapLeft = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        Stripe.sweep();
        restUntil = end + REST_FACTOR * (end - start);
      }
      return true;
    } finally {
      LOCK.unlock();
    }
  }

  /** Frees the tensors that the JVM has collected so far, and returns how many are left. */
  public static long sweep() {
    LOCK.lock();
    try {
      Stripe.sweep();
      return Stripe.total();
    } finally {
      LOCK.unlock();
    }
  }

  static void collectHandles(int count) {
    collect(count * HANDLE_BYTES);
  }

  static void free(Handle forgotten) {
    LOCK.lock();
    try {
      forgotten.free();
    } finally {
      LOCK.unlock();
    }
  }

  private static void collectHeap() {
    WeakReference<Object> witness = new WeakReference<>(new Object());
    System.gc();
    if (witness.get() != null) {
      // -XX:+DisableExplicitGC is set, which doesn't bind the tool interface.
      Natives.forceCollection();
    }
  }
}
