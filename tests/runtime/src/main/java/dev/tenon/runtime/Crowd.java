package dev.tenon.runtime;

import static dev.tenon.runtime.Loops.check;

import dev.tenon.DType;
import dev.tenon.Grad;
import dev.tenon.Linalg;
import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tenon;
import dev.tenon.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** Many threads at once do mixed work on shared tensors. Some close their own, and some don't. */
public final class Crowd {
  private static final int SIZE = 1 << 18;

  private final Tensor ones = Tensor.ones(DType.INT32, SIZE);
  private final Tensor matrix = Tensor.ones(DType.FLOAT32, 96, 96);

  private Crowd() {}

  /** Takes {@code platform} or {@code virtual}, the number of threads, and the rounds of each. */
  public static void main(String[] arguments) throws Exception {
    ExecutorService executor =
        arguments[0].equals("platform")
            ? Executors.newCachedThreadPool()
            : (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    try {
      new Crowd().run(executor, Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]));
    } finally {
      executor.shutdown();
    }
    System.gc();
    System.out.println("left " + Tenon.memory().liveTensors() + " " + Tenon.memory().bytesHeld());
  }

  private void run(ExecutorService executor, int threads, int rounds) throws Exception {
    CountDownLatch together = new CountDownLatch(threads);
    List<Callable<Boolean>> workers = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      int first = i;
      workers.add(
          () -> {
            together.countDown();
            together.await();
            for (int number = first; number < first + rounds; number++) {
              work(number);
            }
            return true;
          });
    }
    for (Future<Boolean> worker : executor.invokeAll(workers)) {
      check(worker.get(), worker);
    }
    ones.close();
    matrix.close();
  }

  private void work(int number) throws InterruptedException {
    switch (number % 6) {
      case 0:
        check(ones.multiply(number).sum().longValue() == (long) number * SIZE, number);
        break;
      case 1:
        Scope.run(
            () -> {
              Tensor scaled = matrix.multiply(number);
              // A virtual thread may go on from here on another carrier.
              Thread.sleep(1);
              check(scaled.matmul(matrix).getLong(95, 95) == 96L * number, number);
            });
        break;
      case 2:
        try (Tensor x = Tensor.of(new float[] {number, number});
            Tensor p = Nn.softmax(x, 0)) {
          check(p.getDouble(1) == 0.5, p);
        }
        break;
      case 3:
        Tensor diagonal = Tensor.of(new double[] {number, 0, 0, 2}, 2, 2);
        check(Math.round(Linalg.det(diagonal).doubleValue()) == 2L * number, number);
        break;
      case 4:
        Tensor slope =
            Grad.grad(
                x -> {
                  Tensor scaled = x.multiply(number);
                  // As above, with a tape to find afterwards.
                  LockSupport.parkNanos(1_000_000);
                  return scaled.matmul(matrix).sum();
                },
                matrix);
        check(slope.getLong(95, 95) == 96L * number, number);
        break;
      default:
        check(Tensor.arange(number + 2).flip().sort().getLong(1) == 1, number);
        check(Tenon.memory().liveTensors() >= 2, number);
    }
  }
}
