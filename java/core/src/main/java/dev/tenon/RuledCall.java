package dev.tenon;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One call of a function that no tape looks into, since its gradient comes from elsewhere. */
final class RuledCall<T, R> {
  private final String op;
  private final Function<T, R> function;
  private final Tree arguments;
  private @Nullable Tree results;

  private RuledCall(String op, Function<T, R> function, T argument, List<Tensor> inputs) {
    this.op = op;
    this.function = function;
    arguments = new Tree(op, "the argument", argument, inputs);
  }

  static <T, R> R withRule(Function<T, R> function, Grad.Rule<T, R> rule, T argument) {
    List<Tensor> leaves = new ArrayList<>();
    RuledCall<T, R> call = new RuledCall<>("withRule", function, argument, leaves);
    Tape.Rule flat =
        (inputs, wanted, outputs, cotangents) -> {
          Tree results = call.results();
          List<Tensor> filled = new ArrayList<>();
          for (Tensor g : cotangents) {
            filled.add(g != null ? g : outputs.get(filled.size()).zerosLike());
          }
          T gradient =
              rule.apply(
                  call.arguments.around(inputs), results.around(outputs), results.around(filled));
          Checks.given(gradient, call.op, "the rule's result");
          return call.arguments.matchOrNull(call.op, "the rule's result", gradient);
        };
    List<Tensor> outputs = Tape.withRule(call.op, leaves, call::forward, flat);
    return call.results().around(outputs);
  }

  static <T, R> R checkpoint(Function<T, R> function, T argument) {
    List<Tensor> leaves = new ArrayList<>();
    RuledCall<T, R> call = new RuledCall<>("checkpoint", function, argument, leaves);
    Draws draws = new Draws();
    List<Tensor> outputs =
        Tape.withRule(
            call.op,
            leaves,
            inputs -> draws.record(() -> call.forward(inputs)),
            (inputs, wanted, saved, cotangents) ->
                call.recompute(draws, inputs, wanted, saved, cotangents));
    return call.results().around(outputs);
  }

  private Tree results() {
    return Objects.requireNonNull(results);
  }

  private List<Tensor> forward(List<Tensor> inputs) {
    List<Tensor> outputs = new ArrayList<>();
    results =
        new Tree(op, "the function's result", function.apply(arguments.around(inputs)), outputs);
    return outputs;
  }

  private List<@Nullable Tensor> recompute(
      Draws draws,
      List<Tensor> inputs,
      boolean[] wanted,
      List<Tensor> saved,
      List<@Nullable Tensor> cotangents) {
    List<Integer> places = new ArrayList<>();
    List<Tensor> parameters = new ArrayList<>();
    for (int place = 0; place < wanted.length; place++) {
      if (wanted[place]) {
        places.add(place);
        parameters.add(inputs.get(place));
      }
    }
    Tape tape = new Tape(op, parameters);
    List<Tensor> second =
        tape.record(
            traced -> {
              List<Tensor> all = new ArrayList<>(inputs);
              for (int i = 0; i < places.size(); i++) {
                all.set(places.get(i), traced.get(i));
              }
              R again = draws.replay(() -> function.apply(arguments.around(all)));
              return results().match(op, "the function's second result", again);
            });
    for (int i = 0; i < saved.size(); i++) {
      if (differ(saved.get(i), second.get(i))) {
        throw new IllegalStateException(
            (op + ": " + results().describe("the function's result", i))
                + " differs in its second run, so its gradient would be wrong; pass whatever may"
                + " change as an argument");
      }
    }
    List<@Nullable Tensor> found = tape.backwardOrNull(cotangents);
    List<@Nullable Tensor> gradients = new ArrayList<>(Collections.nCopies(wanted.length, null));
    for (int i = 0; i < places.size(); i++) {
      gradients.set(places.get(i), found.get(i));
    }
    return gradients;
  }

  /**
   * By more than rounding, since an op may take another way while it is differentiated. While a
   * fused function is traced, no value can be read, and none is said to differ.
   */
  static boolean differ(Tensor first, Tensor second) {
    if (Draws.isTracing() || first.size() == 0 || !first.dtype().part().isFloating()) {
      return false;
    }
    return Scope.call(
        () -> {
          Tensor wanted = first.stopGradient();
          Tensor allowed = wanted.abs().max().multiply(0.01).add(1e-6);
          return second.stopGradient().subtract(wanted).abs().max().greater(allowed).booleanValue();
        });
  }
}
