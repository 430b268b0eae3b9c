package dev.tenon.internal.memory;

import dev.tenon.internal.jni.Natives;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;

/**
 * The daemon thread that frees collected tensors. It runs only while tensors live.
 *
 * <p>A thread keeps its class loader alive, and with it the tensors in static fields. So under a
 * loader that could be undeployed, it also stops once no tensors are being made, and leaves the
 * live ones for the library to free should the loader be collected.
 */
final class Reaper implements Runnable {
  static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();

  private static final long PATIENCE_MILLIS = 1000;

  private static volatile boolean running;

  private Reaper() {}

  /** Called after a handle has joined its stripe. */
  static void ensureRunning() {
    if (!running) {
      start();
    }
  }

  private static synchronized void start() {
    if (!running) {
      Thread thread = new Thread(null, new Reaper(), "tenon-reaper", 0, false);
      thread.setDaemon(true);
      thread.setContextClassLoader(null);
      thread.start();
      running = true;
    }
  }

  /**
   * Clears the flag before it looks, so a new handle is either seen or starts a thread. One that a
   * nursery gets in that very instant may do neither, and then waits for the next tensor's thread.
   */
  private static synchronized boolean stop(boolean despiteTensors) {
    running = false;
    if (despiteTensors) {
      Natives.freeOnUnload(Stripe.ids());
    } else {
      running = Stripe.hasLive();
    }
    return !running;
  }

  /** The loader of the class path and the module path lives for good. */
  private static boolean canBeUndeployed() {
    ClassLoader loader = Reaper.class.getClassLoader();
    return loader != null && !loader.getClass().getName().endsWith("ClassLoaders$AppClassLoader");
  }

  @Override
  public void run() {
    boolean stopped = false;
    try {
      long seen = Stripe.totalAdded();
      while (!stopped) {
        Reference<?> forgotten = QUEUE.remove(PATIENCE_MILLIS);
        if (forgotten != null) {
          Collector.free((Handle) forgotten);
        } else {
          Natives.deliverLog();
          long added = Stripe.totalAdded();
          stopped = stop(added == seen && canBeUndeployed());
          seen = added;
        }
      }
    } catch (InterruptedException e) {
      // A container is stopping the application's threads. The next tensor starts another.
      Thread.currentThread().interrupt();
    } finally {
      if (!stopped) {
        stop(true);
      }
    }
  }
}
