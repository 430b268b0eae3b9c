package dev.tenon.runtime;

import dev.tenon.DType;
import dev.tenon.Scope;
import dev.tenon.Tenon;
import dev.tenon.Tensor;
import java.util.function.IntConsumer;

/** Long loops as users write them. Each checks its result, and reports each step's number. */
final class Loops {
  private Loops() {}

  /** Makes temporaries of this size, and closes none. */
  static void forgetful(long totalBytes, long bytesEach, IntConsumer afterStep) {
    int steps = Math.toIntExact(totalBytes / bytesEach);
    Tensor x = Tensor.zeros(DType.INT32, bytesEach / Integer.BYTES);
    for (int step = 1; step <= steps; step++) {
      x = x.add(1);
      afterStep.accept(step);
    }
    check(x.getLong(-1) == steps, x);
  }

  /** Carries one tensor from step to step, within one scope. */
  static void retaining(int steps, IntConsumer afterStep) {
    try (Scope scope = Scope.open()) {
      Tensor weights = Tensor.eye(DType.FLOAT32, 64);
      Tensor state = Tensor.zeros(DType.FLOAT32, 64, 64);
      for (int step = 1; step <= steps; step++) {
        state = state.matmul(weights).abs().add(1);
        scope.retainOnly(state, weights);
        afterStep.accept(step);
      }
      check(state.getLong(-1, -1) == steps, state);
      check(Tenon.memory().liveTensors() == 2, Tenon.memory());
    }
  }

  static void check(boolean condition, Object evidence) {
    if (!condition) {
      throw new AssertionError(evidence);
    }
  }
}
