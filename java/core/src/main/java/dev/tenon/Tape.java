package dev.tenon;

import dev.tenon.internal.jni.GradNatives;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What one function did with its parameters, and the rules of the user's that it met. */
final class Tape extends Resource {
  /** By level, since the library finds a tape through the operands and not through the thread. */
  private static final Map<Long, Tape> RECORDING = new ConcurrentHashMap<>();

  private static final AtomicLong RULE_NUMBERS = new AtomicLong();

  private final String op;
  private final Map<Long, Rule> rules = new ConcurrentHashMap<>();

  /** The parameters are floats. */
  Tape(String op, List<Tensor> parameters) {
    super(withIds(op, parameters, GradNatives::start));
    this.op = op;
  }

  private static <R> R withIds(String op, List<Tensor> tensors, Function<long[], R> call) {
    try {
      return call.apply(Operands.ids(op, tensors));
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  /** Runs the function, once, and returns its outputs as plain values. */
  List<Tensor> record(UnaryOperator<List<Tensor>> function) {
    long level = GradNatives.level(handle.id());
    RECORDING.put(level, this);
    try {
      List<Tensor> outputs = function.apply(Call.adopt(GradNatives.traced(handle.id())));
      return Call.adopt(withIds(op, outputs, ids -> GradNatives.stop(handle.id(), ids)));
    } finally {
      RECORDING.remove(level);
    }
  }

  boolean hasRules() {
    return !rules.isEmpty();
  }

  /** Whether a gradient is being recorded through any of these. */
  static boolean traces(List<Tensor> tensors) {
    return withIds("grad", tensors, GradNatives::levels).length > 0;
  }

  /** Returns the gradient of each parameter. The last pass frees what it has passed. */
  List<Tensor> backward(List<Tensor> cotangents, boolean isLast) {
    try (Pass pass =
        new Pass(withIds(op, cotangents, ids -> GradNatives.pass(handle.id(), ids, isLast, op)))) {
      long id = pass.handle.id();
      for (long[] next = GradNatives.advance(id); next.length > 0; next = GradNatives.advance(id)) {
        long[] request = next;
        Scope.run(() -> answer(id, request));
      }
      return Call.adopt(GradNatives.results(id));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private void answer(long pass, long[] request) {
    boolean[] wanted = new boolean[request.length - 1];
    for (int i = 0; i < wanted.length; i++) {
      wanted[i] = request[i + 1] != 0;
    }
    List<Tensor> all = Call.adopt(GradNatives.results(pass));
    int end = (wanted.length + all.size()) / 2;
    List<@Nullable Tensor> gradients =
        Objects.requireNonNull(rules.get(request[0]))
            .apply(
                all.subList(0, wanted.length),
                wanted,
                all.subList(wanted.length, end),
                all.subList(end, all.size()));
    int[] given = gradients.stream().mapToInt(gradient -> gradient == null ? 0 : 1).toArray();
    List<Tensor> present = new ArrayList<>();
    for (Tensor gradient : gradients) {
      if (gradient != null) {
        present.add(gradient);
      }
    }
    try {
      GradNatives.answer(pass, given, Operands.ids(op, present));
    } finally {
      Reference.reachabilityFence(present);
    }
  }

  /** Runs a function on constants, and gives its outputs the gradient that a rule says. */
  static List<Tensor> withRule(
      String op, List<Tensor> inputs, UnaryOperator<List<Tensor>> function, Rule rule) {
    return Scope.call(
        () -> {
          List<Tensor> outputs =
              function.apply(
                  inputs.stream().map(Tensor::stopGradient).collect(Collectors.toList()));
          long number = RULE_NUMBERS.getAndIncrement();
          for (long level : withIds(op, inputs, GradNatives::levels)) {
            Tape tape = RECORDING.get(level);
            if (tape != null) {
              tape.rules.put(number, rule);
            }
          }
          Function<long[], long[]> attach =
              from -> withIds(op, outputs, to -> GradNatives.withRule(number, from, to, op));
          return Call.adopt(withIds(op, inputs, attach));
        });
  }

  /** A gradient that Java computes. */
  interface Rule {
    /** Returns the gradient of each input, where null stands for zeros. */
    List<@Nullable Tensor> apply(
        List<Tensor> inputs, boolean[] wanted, List<Tensor> outputs, List<Tensor> cotangents);
  }

  private static final class Pass extends Resource {
    Pass(long id) {
      super(id);
    }
  }
}
