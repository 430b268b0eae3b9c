package dev.tenon.runtime;

import static dev.tenon.runtime.Loops.check;

import dev.tenon.DType;
import dev.tenon.Linalg;
import dev.tenon.Optimizer;
import dev.tenon.Scope;
import dev.tenon.Tenon;
import dev.tenon.Tensor;
import dev.tenon.TensorMemoryException;
import dev.tenon.internal.jni.TensorNatives;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.stream.IntStream;

/** Uses memory in the way that its argument names, and prints what came of it. */
public final class Memory {
  private static final int MIB = 1 << 20;

  private Memory() {}

  public static void main(String[] arguments)
      throws IOException, ClassNotFoundException, InterruptedException {
    switch (arguments[0]) {
      case "forget":
        LongAccumulator peak = new LongAccumulator(Math::max, 0);
        Loops.forgetful(4096L * MIB, 4 * MIB, step -> peak.accumulate(heldAndPooled()));
        System.out.println(peak.get() / MIB);
        break;
      case "retain":
        Loops.retaining(20_000, step -> check(heldAndPooled() < MIB, step));
        System.out.println("collections " + fullCollections());
        break;
      case "limit":
        meetTheLimit();
        break;
      case "tight":
        workNearTheLimit();
        break;
      case "train":
        trainNearTheLimit();
        break;
      case "spares":
        leaveSpares();
        break;
      case "refused":
        System.out.println(refusal(() -> Tensor.zeros(DType.INT8, 1L << 49)).getMessage());
        break;
      default:
        throw new IllegalArgumentException(arguments[0]);
    }
  }

  /** Unlike {@link Tenon#memory}, this frees nothing by itself. */
  static long heldAndPooled() {
    long[] bytes = TensorNatives.memory(0);
    return bytes[0] + bytes[1];
  }

  private static long fullCollections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .filter(collector -> collector.getName().equals("MarkSweepCompact"))
        .findFirst()
        .orElseThrow()
        .getCollectionCount();
  }

  private static void meetTheLimit() throws IOException, ClassNotFoundException {
    long limit = Tenon.memory().bytesAllowed();
    Loops.forgetful(5 * limit, 4 * MIB, step -> check(heldAndPooled() <= limit, step));

    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(stored)) {
      out.writeObject(Tensor.ones(DType.INT8, 10 * MIB));
    }
    List<Tensor> held = new ArrayList<>();
    TensorMemoryException full =
        refusal(
            () -> {
              for (int i = 0; i < 100; i++) {
                held.add(Tensor.ones(DType.INT8, 10 * MIB));
              }
            });
    System.out.printf(
        "wanted %d held %d allowed %d pooled %d%n",
        full.bytesWanted() / MIB,
        full.bytesHeld() / MIB,
        full.bytesAllowed() / MIB,
        Tenon.memory().bytesPooled());
    try {
      new ObjectInputStream(new ByteArrayInputStream(stored.toByteArray())).readObject();
    } catch (TensorMemoryException expected) {
      System.out.println("a sound stream is not called damaged");
    }
    held.remove(0).close();
    System.out.println("then " + held.get(0).add(1).getLong(-1));
  }

  /** Each step fits a limit of 100 MiB only if it takes little more than its result. */
  private static void workNearTheLimit() throws InterruptedException {
    try (Scope scope = Scope.open()) {
      Tensor a = Tensor.eye(DType.FLOAT64, 200).multiply(2).broadcastTo(2000, 200, 200);
      System.out.println(
          Linalg.solve(a, Tensor.ones(DType.FLOAT64, 2000, 200, 1)).sum().longValue());
      scope.retainOnly();
      Tensor counts = Tensor.of(new long[] {1_000_000, 100_000});
      System.out.println(Tensor.ones(DType.INT8, 2, 64).repeat(counts, 0).size());
    }
    Tensor identity = Tensor.eye(DType.FLOAT64, 1500);
    // Garbage that leaves no room for the decomposition, which a small stack hands to a helper.
    Runnable determinant =
        () -> {
          System.out.println(Tensor.ones(DType.INT8, 70 * MIB).size());
          System.out.println(Linalg.det(identity).doubleValue());
        };
    Thread thread = new Thread(null, determinant, "small stack", 256 << 10);
    thread.start();
    thread.join();
  }

  /** A limit of 100 MiB holds a state and its gradient, but not two states. */
  private static void trainNearTheLimit() {
    Optimizer adamW = Optimizer.adamW(0.25).weightDecay(0);
    Tensor ones = Tensor.ones(DType.FLOAT32, 5 * MIB);
    Optimizer.State<Tensor> start = adamW.start(ones);
    refusal(() -> adamW.step(start, ones));
    Optimizer.State<Tensor> state = adamW.stepInPlace(start, ones);
    // This view is forgotten, and must not stand in the way.
    System.out.println(Math.round(100 * state.parameters().get(0).doubleValue()));
    System.out.println(Math.round(100 * adamW.stepInPlace(state, ones).parameters().getDouble(-1)));
  }

  /** Threads leave freed small tensors behind for reuse, more than a limit of 1 MiB can spare. */
  private static void leaveSpares() throws InterruptedException {
    Runnable work =
        () -> Scope.run(() -> IntStream.range(0, 32).forEach(i -> Tensor.ones(DType.INT8, 1024)));
    for (int i = 0; i < 16; i++) {
      Thread thread = new Thread(work);
      thread.start();
      thread.join();
    }
    System.out.println(Tensor.ones(DType.INT8, 3 * MIB / 4).size());
  }

  private static TensorMemoryException refusal(Runnable request) {
    try {
      request.run();
    } catch (TensorMemoryException e) {
      return e;
    }
    throw new AssertionError("it was granted");
  }
}
