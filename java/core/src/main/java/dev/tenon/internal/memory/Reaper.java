package dev.tenon.internal.memory;

import dev.tenon.internal.jni.Natives;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;

/**
 * The daemon thread that frees collected tensors. It runs only while tensors live, since a thread
 * would keep the class loader of an undeployed application alive.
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

  /** Clears the flag before it counts, so a new handle is either counted or starts a thread. */
  private static synchronized boolean stopIfIdle() {
    running = false;
    running = Stripe.total() > 0;
    return !running;
  }

  @Override
  public void run() {
    boolean stopped = false;
    try {
      while (!stopped) {
        Reference<?> forgotten = QUEUE.remove(PATIENCE_MILLIS);
        if (forgotten != null) {
          Collector.free((Handle) forgotten);
        } else {
          Natives.deliverLog();
          stopped = stopIfIdle();
        }
      }
    } catch (InterruptedException e) {
      // A container is stopping the application's threads. The next tensor starts another.
      Thread.currentThread().interrupt();
    } finally {
      if (!stopped) {
        running = false;
      }
    }
  }
}
