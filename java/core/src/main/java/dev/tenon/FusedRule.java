package dev.tenon;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The gradient of a fused function. It is fused too, and computes again what it needs of the
 * function's values, so only the inputs are saved.
 */
final class FusedRule implements Tape.Rule {
  private static final int MOST_PATTERNS = 16;

  private final Function<List<Tensor>, List<Tensor>> function;

  /** By the number of inputs, which of them want a gradient, and which results have a cotangent. */
  private final Map<List<Object>, Fused> gradients = new ConcurrentHashMap<>();

  /** Whether the function has been traced again, and not yet compared with its first trace. */
  private final AtomicBoolean isUnchecked = new AtomicBoolean();

  FusedRule(Function<List<Tensor>, List<Tensor>> function) {
    this.function = function;
  }

  @Override
  public List<@Nullable Tensor> apply(
      List<Tensor> inputs,
      boolean[] wanted,
      List<Tensor> outputs,
      List<@Nullable Tensor> cotangents) {
    List<Tensor> operands = new ArrayList<>(inputs);
    BitSet wants = new BitSet();
    BitSet given = new BitSet();
    for (int i = 0; i < wanted.length; i++) {
      wants.set(i, wanted[i]);
    }
    for (int i = 0; i < cotangents.size(); i++) {
      Tensor cotangent = cotangents.get(i);
      if (cotangent != null) {
        given.set(i);
        operands.add(cotangent);
      }
    }
    if (gradients.size() >= MOST_PATTERNS) {
      gradients.clear();
    }
    int count = inputs.size();
    Fused gradient =
        gradients.computeIfAbsent(
            List.of(count, wants, given),
            pattern -> Fused.of(all -> pullBack(all, count, wants, given)));
    List<Tensor> found = gradient.apply(operands.toArray(new Tensor[0]));
    if (isUnchecked.getAndSet(false) && !Scope.call(() -> stillGives(inputs, outputs))) {
      gradients.clear();
      throw new IllegalStateException(
          "apply: the fused function no longer gives what it did when it was traced, so its"
              + " gradient would be wrong; pass whatever may change as an input");
    }
    return spread(found, wants, count);
  }

  private boolean stillGives(List<Tensor> inputs, List<Tensor> outputs) {
    List<Tensor> constants = new ArrayList<>();
    inputs.forEach(x -> constants.add(x.stopGradient()));
    List<Tensor> again = function.apply(Collections.unmodifiableList(constants));
    return IntStream.range(0, outputs.size())
        .noneMatch(i -> RuledCall.differ(outputs.get(i), again.get(i)));
  }

  void close() {
    gradients.values().forEach(Fused::close);
  }

  /** {@code all} are so many inputs, and then the cotangents that are given. */
  private List<Tensor> pullBack(List<Tensor> all, int count, BitSet wants, BitSet given) {
    if (Draws.isTracing()) {
      isUnchecked.set(true);
    }
    List<Tensor> varied = new ArrayList<>();
    wants.stream().forEach(i -> varied.add(all.get(i)));
    Function<List<Tensor>, List<Tensor>> ofVaried =
        traced -> {
          List<Tensor> inputs = new ArrayList<>(all.subList(0, count));
          Iterator<Tensor> each = traced.iterator();
          wants.stream().forEach(i -> inputs.set(i, each.next()));
          List<Tensor> results = function.apply(Collections.unmodifiableList(inputs));
          List<Tensor> chosen = new ArrayList<>();
          given.stream().forEach(i -> chosen.add(results.get(i)));
          return chosen;
        };
    return Grad.vjp(ofVaried, varied).apply(all.subList(count, all.size()));
  }

  private static List<@Nullable Tensor> spread(List<Tensor> tensors, BitSet places, int count) {
    List<@Nullable Tensor> all = new ArrayList<>(Collections.nCopies(count, null));
    Iterator<Tensor> each = tensors.iterator();
    places.stream().forEach(i -> all.set(i, each.next()));
    return all;
  }
}
