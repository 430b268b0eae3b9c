package dev.tenon;

import dev.tenon.internal.interop.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gradients of functions of tensors, in reverse mode.
 *
 * <pre>{@code
 * Tensor slope = Grad.grad((Tensor x) -> x.sin().sum(), at);
 * Grad.Result<Map<String, Tensor>> step = Grad.valueAndGrad(p -> loss(p, batch), parameters);
 * }</pre>
 *
 * <p>Parameters are one float tensor or a {@code Tensor[]}, or any nesting of {@code List} and
 * {@code Map} around those and nulls. Declare them by those types: the function gets new holders,
 * and the gradients come in new ones too. A parameter that isn't used gets zeros. That of a complex
 * parameter {@code x + iy} is {@code dL/dx + i dL/dy}, as in PyTorch.
 *
 * <p>The function is ordinary code, and may branch, loop, open scopes, use other threads and call
 * {@code Grad} itself. A number that it reads from a tensor is a constant from then on. It runs in
 * a {@link Scope} of its own, which frees all that it makes but its results.
 */
public final class Grad {
  private Grad() {}

  /** Returns the gradient of a function that gives one float, at {@code parameters}. */
  public static <T> T grad(Function<T, Tensor> function, T parameters) {
    Result<T> result = ofLoss("grad", function, parameters);
    result.value.close();
    return result.grads;
  }

  /** Returns the value and the gradient of a function that gives one float. */
  public static <T> Result<T> valueAndGrad(Function<T, Tensor> function, T parameters) {
    return ofLoss("valueAndGrad", function, parameters);
  }

  /**
   * As {@link #valueAndGrad}, for a function that also gives something that isn't differentiated,
   * such as predictions. It returns both through {@link #withAux}.
   */
  public static <T, A extends @Nullable Object> ResultWithAux<T, A> valueAndGradWithAux(
      Function<T, WithAux<A>> function, T parameters) {
    return differentiate("valueAndGradWithAux", function, parameters);
  }

  /** Pairs a loss with any other value, whose tensors are kept as {@link Scope#call} keeps them. */
  public static <A extends @Nullable Object> WithAux<A> withAux(Tensor loss, A aux) {
    return new WithAux<>(Checks.given(loss, "withAux", "the loss"), aux);
  }

  /**
   * Runs a function whose result is any nesting of tensors, and returns that with a way to multiply
   * vectors by its Jacobian.
   */
  public static <T, R> Pullback<T, R> vjp(Function<T, R> function, T parameters) {
    Checks.given(function, "vjp", "the function");
    List<Tensor> leaves = new ArrayList<>();
    Tree from = floats("vjp", "the parameter", parameters, leaves);
    return Scope.call(
        () -> {
          Scope scope = Scope.innermost();
          Tape tape = new Tape("vjp", leaves);
          List<Tree> to = new ArrayList<>(1);
          List<Tensor> values =
              tape.record(
                  traced -> {
                    List<Tensor> outputs = new ArrayList<>();
                    R result = function.apply(from.around(traced));
                    to.add(new Tree("vjp", "the function's result", result, outputs));
                    return outputs;
                  });
          // A rule, which runs later, may use any tensor that the function made.
          List<Object> made = tape.hasRules() ? scope.contents() : List.of();
          return new Pullback<>(tape, from, to.get(0), values, made);
        });
  }

  /**
   * Returns a function that computes as {@code function} does, and has the gradient that {@code
   * rule} gives. Each tensor that needs a gradient must be among its arguments. All that the
   * function makes is freed when it returns, but for its result.
   */
  public static <T, R> Function<T, R> withRule(Function<T, R> function, Rule<T, R> rule) {
    Checks.given(function, "withRule", "the function");
    Checks.given(rule, "withRule", "the rule");
    return argument -> RuledCall.withRule(function, rule, argument);
  }

  /**
   * Returns a function that saves only its arguments and results for the gradient, and runs again
   * when that is needed. Each tensor that needs a gradient must be among its arguments. A {@link
   * TensorRandom} that it uses on its own thread gives the same numbers both times. A second result
   * that differs from the first is an error.
   */
  public static <T, R> Function<T, R> checkpoint(Function<T, R> function) {
    Checks.given(function, "checkpoint", "the function");
    return argument -> RuledCall.checkpoint(function, argument);
  }

  /** Returns the Euclidean norm of all elements of a nesting of tensors, as {@code float64}. */
  public static Tensor norm(Object grads) {
    List<Tensor> leaves = new ArrayList<>();
    floats("norm", "the gradient", grads, leaves);
    return Scope.call(() -> normOf(leaves));
  }

  /** Returns the gradients scaled by one factor, so that their {@link #norm} is at most a limit. */
  public static <T> T clipByNorm(T grads, double limit) {
    if (!(limit > 0)) {
      throw new IllegalArgumentException("clipByNorm: the limit must be positive, but is " + limit);
    }
    List<Tensor> leaves = new ArrayList<>();
    Tree tree = floats("clipByNorm", "the gradient", grads, leaves);
    return Scope.call(
        () -> {
          // The small term is PyTorch's.
          Tensor factor = normOf(leaves).add(1e-6).reciprocal().multiply(limit).minimum(1.0);
          return tree.around(
              leaves.stream().map(g -> scaled(g, factor)).collect(Collectors.toList()));
        });
  }

  private static Tensor scaled(Tensor g, Tensor factor) {
    return g.multiply(factor.astype(g.dtype().widened()).to(g.device())).astype(g.dtype());
  }

  private static Tensor normOf(List<Tensor> leaves) {
    if (leaves.isEmpty()) {
      return Tensor.zeros(DType.FLOAT64);
    }
    Device device = leaves.get(0).device();
    List<Tensor> norms = new ArrayList<>();
    for (Tensor g : leaves) {
      Tensor norm = Linalg.vectorNorm(g.astype(g.dtype().widened()));
      norms.add(norm.astype(DType.FLOAT64).to(device));
    }
    return Linalg.vectorNorm(Tensor.stack(norms, 0));
  }

  static Tree floats(String op, String what, Object value, List<Tensor> leaves) {
    Tree tree = new Tree(op, what, value, leaves);
    for (int i = 0; i < leaves.size(); i++) {
      DType dtype = leaves.get(i).dtype();
      if (!dtype.isFloating() && !dtype.isComplex()) {
        throw new IllegalArgumentException(
            (op + ": " + tree.describe(what, i) + " is " + dtype + ", but only floats have a")
                + " gradient; convert it with astype, or leave it out");
      }
    }
    return tree;
  }

  private static <T> Result<T> ofLoss(String op, Function<T, Tensor> function, T parameters) {
    Checks.given(function, op, "the function");
    Function<T, WithAux<Boolean>> paired = p -> new WithAux<>(function.apply(p), true);
    return differentiate(op, paired, parameters).result;
  }

  private static <T, A extends @Nullable Object> ResultWithAux<T, A> differentiate(
      String op, Function<T, WithAux<A>> function, T parameters) {
    Checks.given(function, op, "the function");
    List<Tensor> leaves = new ArrayList<>();
    Tree tree = floats(op, "the parameter", parameters, leaves);
    return Scope.call(
        () -> {
          Scope scope = Scope.innermost();
          List<A> aux = new ArrayList<>(1);
          try (Tape tape = new Tape(op, leaves)) {
            List<Tensor> value =
                tape.record(
                    traced -> {
                      WithAux<A> both = function.apply(tree.around(traced));
                      aux.add(Checks.given(both, op, "the function's result").aux);
                      return List.of(scalar(op, both.loss));
                    });
            // A rule may use any tensor that the function made.
            if (!tape.hasRules()) {
              scope.retain(Values.in(List.of(tape, value, aux), null).found());
            }
            List<Tensor> grads = tape.backward(List.of(value.get(0).onesLike()), true);
            return new ResultWithAux<T, A>(
                new Result<T>(value.get(0), tree.around(grads), grads), aux.get(0));
          }
        });
  }

  private static Tensor scalar(String op, Tensor loss) {
    Operands.live(op, loss, "the function's result");
    if (loss.size() != 1 || !loss.dtype().isFloating()) {
      String remedy =
          loss.size() == 1
              ? loss.dtype().isComplex()
                  ? "take its real() or abs()"
                  : "integers and comparisons have no gradient"
              : "reduce it with sum or mean, or use vjp";
      throw new IllegalArgumentException(
          (op + ": the function must give one float, but gave " + loss.dtype())
              + (Arrays.toString(loss.shape()) + "; " + remedy));
    }
    return loss;
  }

  /**
   * The gradient of a function, for {@link #withRule}.
   *
   * @param <T> the function's argument
   * @param <R> its result
   */
  @FunctionalInterface
  public interface Rule<T, R> {
    /**
     * Returns the gradient of the argument, given that of the result. It is nested as the argument
     * is, and a null in it stands for zeros.
     */
    T apply(T argument, R result, R cotangent);
  }

  /**
   * The result of {@link #valueAndGrad}.
   *
   * @param <T> how the parameters are nested
   */
  public static final class Result<T> extends Results {
    private final Tensor value;
    private final T grads;

    private Result(Tensor value, T grads, List<Tensor> leaves) {
      super(joined(value, leaves));
      this.value = value;
      this.grads = grads;
    }

    private static List<Tensor> joined(Tensor first, List<Tensor> rest) {
      List<Tensor> all = new ArrayList<>(rest);
      all.add(0, first);
      return all;
    }

    /** Returns what the function gave. */
    public Tensor value() {
      return value;
    }

    /** Returns the gradient of each parameter, with its shape, dtype and device. */
    public T grads() {
      return grads;
    }

    @Override
    public String toString() {
      return describe(this, List.of("value", "grads"), List.of(value, grads));
    }
  }

  /**
   * A loss and another value, from {@link #withAux}.
   *
   * @param <A> the other value
   */
  public static final class WithAux<A extends @Nullable Object> extends Values.Group {
    private final Tensor loss;
    private final A aux;

    private WithAux(Tensor loss, A aux) {
      this.loss = loss;
      this.aux = aux;
    }

    @Override
    protected Collection<?> members() {
      return Arrays.asList(loss, aux);
    }
  }

  /**
   * The result of {@link #valueAndGradWithAux}.
   *
   * @param <T> how the parameters are nested
   * @param <A> the other value
   */
  public static final class ResultWithAux<T, A extends @Nullable Object> extends Values.Group
      implements AutoCloseable {
    private final Result<T> result;
    private final A aux;

    private ResultWithAux(Result<T> result, A aux) {
      this.result = result;
      this.aux = aux;
    }

    /** Returns the loss. */
    public Tensor value() {
      return result.value;
    }

    /** Returns the gradient of each parameter, with its shape, dtype and device. */
    public T grads() {
      return result.grads;
    }

    /** Returns the other value, whose tensors are now plain ones. */
    public A aux() {
      return aux;
    }

    /** Closes the loss and the gradients. The other value stays, as it may hold any tensor. */
    @Override
    public void close() {
      result.close();
    }

    @Override
    public String toString() {
      List<String> names = List.of("value", "grads", "aux");
      return Results.describe(this, names, Arrays.asList(value(), grads(), aux));
    }

    @Override
    protected Collection<?> members() {
      return Arrays.asList(result, aux);
    }
  }

  /**
   * The result of {@link #vjp}. It holds what the function saved until it is closed, as a tensor
   * is. Any thread may use it.
   *
   * @param <T> how the parameters are nested
   * @param <R> how the function's result is
   */
  public static final class Pullback<T, R> extends Values.Group implements AutoCloseable {
    private final Tape tape;
    private final Tree parameters;
    private final Tree results;
    private final List<Tensor> values;
    private final List<Object> made;

    private Pullback(
        Tape tape, Tree parameters, Tree results, List<Tensor> values, List<Object> made) {
      this.made = made;
      this.tape = tape;
      this.parameters = parameters;
      this.results = results;
      this.values = values;
    }

    /** Returns what the function gave. */
    public R value() {
      return results.around(values);
    }

    /**
     * Returns the gradient of the sum of the result times {@code cotangent}, which is nested and
     * shaped as the result is. A null in it stands for zeros. It may be called many times.
     */
    public T apply(R cotangent) {
      Checks.given(cotangent, "vjp", "the cotangent");
      List<@Nullable Tensor> leaves = results.matchOrNull("vjp", "the cotangent", cotangent);
      return Scope.call(() -> parameters.around(tape.backward(leaves, false)));
    }

    /** Frees the value and what was saved. */
    @Override
    public void close() {
      tape.close();
      values.forEach(Tensor::close);
      made.forEach(owner -> Scope.handleOf(owner).free());
    }

    @Override
    public String toString() {
      return Results.describe(this, List.of("value"), List.of(value()));
    }

    @Override
    protected Collection<?> members() {
      return List.of(tape, values, made);
    }
  }
}
