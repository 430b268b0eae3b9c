package dev.tenon.runtime;

import dev.tenon.DType;
import dev.tenon.Tensor;
import java.util.concurrent.CountDownLatch;

/**
 * Leaves a daemon thread in an op that would take days, and meanwhile does as its argument says.
 */
public final class Busy {
  private Busy() {}

  public static void main(String[] arguments) throws InterruptedException {
    Tensor row = Tensor.ones(DType.FLOAT32, 1 << 24);
    Tensor endless = row.broadcastTo(1 << 26, 1 << 24);
    CountDownLatch started = new CountDownLatch(1);
    Thread worker =
        new Thread(
            () -> {
              started.countDown();
              System.out.println("the op has ended: " + endless.sum());
            });
    worker.setDaemon(true);
    worker.start();
    started.await();
    while (!isInTheOp(worker)) {
      Thread.sleep(10);
    }
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> System.out.println("hook " + row.max().longValue())));

    for (int i = 0; i < 3; i++) {
      System.gc();
    }
    endless.close();
    System.out.println("collected, and still in the op: " + isInTheOp(worker));
    if (arguments[0].equals("exit")) {
      System.exit(0);
    }
  }

  private static boolean isInTheOp(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0 && stack[0].isNativeMethod() && stack[0].getMethodName().equals("call");
  }
}
