package dev.tenon.runtime;

import static dev.tenon.runtime.Loops.check;

import dev.tenon.DType;
import dev.tenon.Optimizer;
import dev.tenon.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls ops with no room in the Java heap for a result or an exception, then with a little more.
 */
public final class FullHeap {
  /** A chain of arrays, each holding the one before. */
  private static Object @Nullable [] ballast;

  private FullHeap() {}

  public static void main(String[] arguments) {
    // Resolving a class takes room too, so those of the code below are resolved now.
    check(Throwable.class.isAssignableFrom(OutOfMemoryError.class), Object[].class);
    Tensor x = Tensor.ones(DType.INT32, 2, 3);
    List<BooleanSupplier> ops =
        List.of(
            () -> x.shape()[1] == 3,
            () -> x.toString().indexOf('1') > 0,
            () -> x.exp().ndim() == 2,
            () -> isRefused(x),
            stepInPlace());
    for (BooleanSupplier op : ops) {
      check(op.getAsBoolean(), "with room");
      boolean right;
      try {
        right = onAFullHeap(op);
      } finally {
        ballast = null;
      }
      check(right, "a wrong result");
    }
    System.out.println("survived " + ops.size());
  }

  /**
   * However often it fails, the state must be whole, and have taken just the steps that it counts.
   */
  private static BooleanSupplier stepInPlace() {
    Optimizer adamW = Optimizer.adamW(1).weightDecay(0);
    List<Tensor> ones = Collections.nCopies(20, Tensor.ones(DType.FLOAT64));
    List<Optimizer.State<List<Tensor>>> latest = new ArrayList<>(List.of(adamW.start(ones)));
    return () -> {
      latest.set(0, adamW.stepInPlace(latest.get(0), ones));
      Optimizer.State<List<Tensor>> state = latest.get(0);
      return Math.round(state.parameters().get(19).doubleValue()) == 1 - state.steps();
    };
  }

  private static boolean isRefused(Tensor x) {
    try {
      x.size(2);
      return false;
    } catch (IllegalArgumentException expected) {
      return true;
    }
  }

  private static boolean onAFullHeap(BooleanSupplier op) {
    for (int length = 1 << 16; length > 0; length /= 16) {
      try {
        while (length > 0) {
          Object[] link = new Object[length];
          link[0] = ballast;
          ballast = link;
        }
      } catch (OutOfMemoryError full) {
        // Smaller arrays fill the gaps.
      }
    }
    for (; ballast != null; ballast = (Object[]) ballast[0]) {
      try {
        return op.getAsBoolean();
      } catch (OutOfMemoryError stillFull) {
        // Anything else would be a wrong cause.
      }
    }
    return false;
  }
}
