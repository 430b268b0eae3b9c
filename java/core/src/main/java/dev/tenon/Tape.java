package dev.tenon;

import dev.tenon.internal.jni.GradNatives;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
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
  private final Scope scope = Scope.innermost();
  private final Map<Long, Rule> rules = new ConcurrentHashMap<>();

  /** The parameters are floats. It is made in a scope that lasts until its last pass. */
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

  /** Returns the gradient of each parameter. The last pass frees what it has passed. */
  List<Tensor> backward(List<@Nullable Tensor> cotangents, boolean isLast) {
    return walk(cotangents, isLast).tensors;
  }

  /** As the last {@link #backward}, with null for a parameter that no gradient came to. */
  List<@Nullable Tensor> backwardOrNull(List<@Nullable Tensor> cotangents) {
    return walk(cotangents, true).flagged(0, 0);
  }

  private Stop walk(List<@Nullable Tensor> cotangents, boolean isLast) {
    try (Pass pass =
        new Pass(
            withGaps(
                cotangents,
                (given, ids) -> GradNatives.pass(handle.id(), given, ids, isLast, op)))) {
      long id = pass.handle.id();
      long[] next = GradNatives.advance(id);
      for (; next[0] >= 0; next = GradNatives.advance(id)) {
        long[] request = next;
        Scope.run(() -> answer(id, new Stop(id, request)));
      }
      return new Stop(id, next);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private void answer(long pass, Stop request) {
    List<Tensor> all = request.tensors;
    int outputs = all.size() - request.flags.length;
    int inputs = request.flags.length - outputs;
    List<@Nullable Tensor> gradients =
        Objects.requireNonNull(rules.get(request.rule))
            .apply(
                all.subList(0, inputs),
                Arrays.copyOf(request.flags, inputs),
                all.subList(inputs, inputs + outputs),
                request.flagged(inputs, inputs + outputs));
    withGaps(
        gradients,
        (given, ids) -> {
          GradNatives.answer(pass, given, ids);
          return true;
        });
  }

  /** Gives the call a 1 for each tensor that is there, and their ids. */
  private <R> R withGaps(List<@Nullable Tensor> tensors, BiFunction<int[], long[], R> call) {
    int[] given = tensors.stream().mapToInt(tensor -> tensor == null ? 0 : 1).toArray();
    List<Tensor> present = new ArrayList<>();
    for (Tensor tensor : tensors) {
      if (tensor != null) {
        present.add(tensor);
      }
    }
    return withIds(op, present, ids -> call.apply(given, ids));
  }

  /** Runs a function on constants, and gives its outputs the gradient that a rule says. */
  static List<Tensor> withRule(
      String op, List<Tensor> inputs, UnaryOperator<List<Tensor>> function, Rule rule) {
    long number = RULE_NUMBERS.getAndIncrement();
    for (long level : withIds(op, inputs, GradNatives::levels)) {
      Tape tape = RECORDING.get(level);
      if (tape != null) {
        tape.rules.put(number, rule);
        // The rule runs later, and may use any tensor that is open now.
        tape.scope.absorbInner();
      }
    }
    return Scope.call(
        () -> {
          List<Tensor> outputs =
              function.apply(
                  inputs.stream().map(Tensor::stopGradient).collect(Collectors.toList()));
          Function<long[], long[]> attach =
              from -> withIds(op, outputs, to -> GradNatives.withRule(number, from, to, op));
          return Call.adopt(withIds(op, inputs, attach));
        });
  }

  /** A gradient that Java computes. */
  interface Rule {
    /** Returns the gradient of each input, where null stands for zeros, as among the cotangents. */
    List<@Nullable Tensor> apply(
        List<Tensor> inputs,
        boolean[] wanted,
        List<Tensor> outputs,
        List<@Nullable Tensor> cotangents);
  }

  /** Where a pass has stopped: at a rule, or at its end. */
  private static final class Stop {
    final long rule;
    final boolean[] flags;
    final List<Tensor> tensors;

    Stop(long pass, long[] words) {
      rule = words[0];
      flags = new boolean[words.length - 1];
      for (int i = 0; i < flags.length; i++) {
        flags[i] = words[i + 1] != 0;
      }
      tensors = Call.adopt(GradNatives.results(pass));
    }

    /** The last tensors, each null unless its flag is set. */
    List<@Nullable Tensor> flagged(int firstFlag, int firstTensor) {
      List<@Nullable Tensor> some = new ArrayList<>();
      for (int i = 0; firstFlag + i < flags.length; i++) {
        some.add(flags[firstFlag + i] ? tensors.get(firstTensor + i) : null);
      }
      return some;
    }
  }

  private static final class Pass extends Resource {
    Pass(long id) {
      super(id);
    }
  }
}
