package dev.tenon;

import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Waits for what another thread, or the collector, will do. */
public final class Await {
  /** Only a hang should reach this, however loaded the machine is. */
  private static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(5);

  private Await() {}

  public static void until(String what, BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > PATIENCE_NANOS) {
        throw new AssertionError("waited in vain until " + what);
      }
      Thread.sleep(10);
    }
  }

  /** Returns the count of memory once all that earlier tests forgot has been freed. */
  public static TensorMemory settledMemory() {
    System.gc();
    return Tenon.memory();
  }
}
