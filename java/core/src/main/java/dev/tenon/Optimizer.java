package dev.tenon;

import dev.tenon.internal.interop.Values;
import dev.tenon.internal.jni.GradNatives;
import dev.tenon.internal.memory.Handle;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * SGD or AdamW, as {@code torch.optim} defines them. It is immutable, and so is its {@link State}:
 * a step gives a new one.
 *
 * <pre>{@code
 * Optimizer adamW = Optimizer.adamW(1e-3);
 * Optimizer.State<Map<String, Tensor>> state = adamW.start(parameters);
 * state = adamW.step(state, Grad.grad(p -> loss(p, batch), state.parameters()));
 * }</pre>
 *
 * <p>Parameters are nested as {@link Grad} says. Beside those of a half type, it keeps {@code
 * float32}.
 */
public final class Optimizer {
  private static final String PARAMETERS = "parameters";
  private static final String STEPS = "steps";

  private final boolean isAdamW;
  private final double rate;
  private final double weightDecay;

  /** SGD's momentum, or AdamW's first beta. */
  private final double momentum;

  private final boolean nesterov;
  private final double beta2;
  private final double epsilon;

  private Optimizer(
      boolean isAdamW,
      double rate,
      double weightDecay,
      double momentum,
      boolean nesterov,
      double beta2,
      double epsilon) {
    this.isAdamW = isAdamW;
    this.rate = below(Double.POSITIVE_INFINITY, rate, "the rate");
    this.weightDecay = below(Double.POSITIVE_INFINITY, weightDecay, "the weight decay");
    this.momentum = below(1, momentum, isAdamW ? "a beta" : "the momentum");
    this.nesterov = nesterov;
    this.beta2 = below(1, beta2, "a beta");
    this.epsilon = below(Double.POSITIVE_INFINITY, epsilon, "epsilon");
  }

  private static double below(double limit, double value, String what) {
    if (!(value >= 0 && value < limit)) {
      String range = limit == 1 ? "at least 0 and below 1" : "finite and not negative";
      throw new IllegalArgumentException(
          "Optimizer: " + what + " must be " + range + ", but is " + value);
    }
    return value;
  }

  /** Returns gradient descent at a learning rate, with no momentum and no weight decay. */
  public static Optimizer sgd(double rate) {
    return new Optimizer(false, rate, 0, 0, false, 0, 0);
  }

  /**
   * Returns AdamW at a learning rate, with betas of 0.9 and 0.999, an epsilon of 1e-8 and a weight
   * decay of 0.01. With no weight decay, it is Adam.
   */
  public static Optimizer adamW(double rate) {
    return new Optimizer(true, rate, 0.01, 0.9, false, 0.999, 1e-8);
  }

  /** Sets the learning rate. For a schedule, call this at each step. */
  public Optimizer rate(double rate) {
    return new Optimizer(isAdamW, rate, weightDecay, momentum, nesterov, beta2, epsilon);
  }

  /** Sets the weight decay. SGD adds it to the gradient, and AdamW shrinks the parameter by it. */
  public Optimizer weightDecay(double weightDecay) {
    return new Optimizer(isAdamW, rate, weightDecay, momentum, nesterov, beta2, epsilon);
  }

  /** Sets SGD's momentum. */
  public Optimizer momentum(double momentum) {
    only(false, "momentum");
    return new Optimizer(false, rate, weightDecay, momentum, nesterov, beta2, epsilon);
  }

  /** Makes SGD's momentum Nesterov's. */
  public Optimizer nesterov() {
    only(false, "nesterov");
    return new Optimizer(false, rate, weightDecay, momentum, true, beta2, epsilon);
  }

  /** Sets how much of its running means AdamW keeps: that of the gradient, and of its square. */
  public Optimizer betas(double beta1, double beta2) {
    only(true, "betas");
    return new Optimizer(true, rate, weightDecay, beta1, nesterov, beta2, epsilon);
  }

  /** Sets what AdamW adds to its divisor. */
  public Optimizer epsilon(double epsilon) {
    only(true, "epsilon");
    return new Optimizer(true, rate, weightDecay, momentum, nesterov, beta2, epsilon);
  }

  private void only(boolean ofAdamW, String option) {
    if (isAdamW != ofAdamW) {
      throw new IllegalArgumentException(
          option + ": only " + (ofAdamW ? "adamW" : "sgd") + " has this option");
    }
  }

  /** Returns the kind, and each option. */
  @Override
  public String toString() {
    String own =
        isAdamW
            ? "betas=" + momentum + "/" + beta2 + ", epsilon=" + epsilon
            : "momentum=" + momentum + ", nesterov=" + nesterov;
    return (isAdamW ? "AdamW" : "SGD")
        + "[rate="
        + rate
        + ", "
        + own
        + ", weightDecay="
        + weightDecay
        + "]";
  }

  /** What is kept for each parameter, by the names that {@link State#tensors} gives. */
  private List<String> kinds() {
    if (isAdamW) {
      return List.of(PARAMETERS, "mean", "square");
    }
    return momentum == 0 ? List.of(PARAMETERS) : List.of(PARAMETERS, "velocity");
  }

  /** Returns the state before the first step, with copies of the parameters. */
  public <T> State<T> start(T parameters) {
    List<Tensor> leaves = new ArrayList<>();
    Tree tree = reals("start", parameters, leaves);
    // Now, and not at the first save, after hours of training.
    Set<String> names = new HashSet<>();
    for (int leaf = 0; leaf < tree.size(); leaf++) {
      if (!names.add(tree.path(leaf))) {
        throw new IllegalArgumentException(
            "start: two parameters have the name " + tree.path(leaf));
      }
    }
    return Scope.call(
        () -> {
          List<List<Tensor>> rows = new ArrayList<>();
          for (Tensor x : leaves) {
            // Row-major, as a saved one is: the order of a product's sums may depend on that.
            List<Tensor> row = new ArrayList<>(List.of(x.copy()));
            while (row.size() < kinds().size()) {
              row.add(Ops.full(x.device(), x.dtype().widened(), x.shape(), Scalar.of(0L)));
            }
            rows.add(row);
          }
          return new State<T>(tree, kinds(), rows, 0);
        });
  }

  /** Returns the next state. The gradients are nested as the parameters are. */
  public <T> State<T> step(State<T> state, T grads) {
    return next(state, checked("step", state, grads));
  }

  /**
   * As {@link #step}, but it closes {@code state}, whose parameters can't be used afterwards. AdamW
   * then writes the next state into the same memory, unless a parameter has a half type or another
   * tensor, such as a view, shares its storage. If the arguments are refused, nothing is closed.
   */
  public <T> State<T> stepInPlace(State<T> state, T grads) {
    List<Tensor> gradients = checked("stepInPlace", state, grads);
    State<T> next = overwritten(state, gradients);
    if (next == null) {
      try {
        next = next(state, gradients);
      } catch (TensorMemoryException e) {
        // The refusal has freed any forgotten view that shared the state's storage.
        next = overwritten(state, gradients);
        if (next == null) {
          throw e;
        }
      }
    }
    state.close(true);
    return next;
  }

  /** Returns the gradient of each of the state's parameters. */
  private <T> List<Tensor> checked(String op, State<T> state, T grads) {
    if (!Checks.given(state, op, "the state").kinds.equals(kinds())) {
      throw new IllegalArgumentException(
          op + ": this optimizer keeps " + kinds() + ", but the state has " + state.kinds);
    } else if (nesterov && momentum == 0) {
      throw new IllegalArgumentException(op + ": nesterov needs a momentum");
    }
    List<Tensor> gradients = state.tree.match(op, "the gradient", grads);
    for (int leaf = 0; leaf < gradients.size(); leaf++) {
      Tensor g = gradients.get(leaf);
      Tensor x = Operands.live(op, state.rows.get(leaf).get(0), "the state");
      if (!g.dtype().isFloating() || !Arrays.equals(g.shape(), x.shape())) {
        throw misfit(op, state.tree.describe("the gradient", leaf), g, x);
      }
    }
    return gradients;
  }

  private <T> State<T> next(State<T> state, List<Tensor> gradients) {
    return Scope.call(
        () -> {
          List<List<Tensor>> rows = new ArrayList<>();
          for (List<Tensor> row : state.rows) {
            rows.add(updated(row, gradients.get(rows.size()), state.steps + 1));
          }
          return new State<T>(state.tree, state.kinds, rows, state.steps + 1);
        });
  }

  /** Returns null if the state is left as it was. */
  private <T> @Nullable State<T> overwritten(State<T> state, List<Tensor> gradients) {
    if (!isAdamW) {
      return null;
    }
    List<Tensor> old = new ArrayList<>();
    List<Handle> handles = new ArrayList<>();
    List<List<Tensor>> rows = new ArrayList<>();
    // All is made beforehand, since a full heap after the update would lose the state.
    for (List<Tensor> row : state.rows) {
      old.addAll(row);
      rows.add(
          List.of(Tensor.adopt(Handle.NULL), Tensor.adopt(Handle.NULL), Tensor.adopt(Handle.NULL)));
      rows.get(rows.size() - 1).forEach(x -> handles.add(x.handle()));
    }
    State<T> next = new State<>(state.tree, state.kinds, rows, state.steps + 1);
    long[] ids = Operands.ids("stepInPlace", old);
    long[] successors = Arrays.stream(ids).map(GradNatives::successor).toArray();
    long[] options =
        DoubleStream.of(rate, momentum, beta2, epsilon, weightDecay)
            .mapToLong(Double::doubleToRawLongBits)
            .toArray();
    try {
      if (GradNatives.adamWInPlace(ids, Operands.ids("stepInPlace", gradients), next.steps, options)
          == 0) {
        next.close();
        return null;
      }
    } finally {
      Reference.reachabilityFence(old);
      Reference.reachabilityFence(gradients);
    }
    for (int i = 0; i < successors.length; i++) {
      handles.get(i).settle(successors[i]);
    }
    return next;
  }

  private List<Tensor> updated(List<Tensor> row, Tensor g, long step) {
    if (isAdamW) {
      return Ops.adamW(
          row.get(0), g, row.get(1), row.get(2), step, rate, momentum, beta2, epsilon, weightDecay);
    }
    return Sgd.update(row, g, rate, momentum, nesterov, weightDecay);
  }

  /**
   * Returns the state whose {@link State#tensors} these were. Training goes on from it bit for bit.
   * {@code like} gives the nesting of the parameters, and their shapes, dtypes and devices.
   */
  public <T> State<T> resume(T like, Map<String, Tensor> saved) {
    Set<String> unused = new TreeSet<>(Checks.given(saved, "resume", "the map").keySet());
    List<Tensor> leaves = new ArrayList<>();
    Tree tree = reals("resume", like, leaves);
    return Scope.call(
        () -> {
          List<List<Tensor>> rows = new ArrayList<>();
          for (Tensor x : leaves) {
            List<Tensor> row = new ArrayList<>();
            for (String kind : kinds()) {
              String name = name(kind, tree, rows.size());
              Tensor found = take(saved, unused, name);
              DType dtype = row.isEmpty() ? x.dtype() : x.dtype().widened();
              if (!Arrays.equals(found.shape(), x.shape()) || !found.dtype().equals(dtype)) {
                throw misfit("resume", name, found, x.astype(dtype));
              }
              boolean isLent = saved instanceof Values.Lent && found.device().equals(x.device());
              row.add(isLent ? found : found.to(x.device()));
            }
            rows.add(row);
          }
          Tensor steps = take(saved, unused, STEPS);
          if (!unused.isEmpty()) {
            throw new IllegalArgumentException(
                ("resume: " + unused.iterator().next() + " was saved, but these parameters")
                    + " and this optimizer have no place for it");
          } else if (steps.size() != 1
              || !steps.dtype().isIntegral()
              || steps.longValue() >>> 53 != 0) {
            throw new IllegalArgumentException("resume: steps must be one count, but is " + steps);
          }
          return new State<T>(tree, kinds(), rows, steps.longValue());
        });
  }

  private static Tensor take(Map<String, Tensor> saved, Set<String> unused, String name) {
    Tensor found = saved.get(name);
    if (found == null || !unused.remove(name)) {
      throw new IllegalArgumentException(
          "resume: " + name + " wasn't saved; was the state of another model or optimizer?");
    }
    return Operands.live("resume", found, name);
  }

  private static Tree reals(String op, Object parameters, List<Tensor> leaves) {
    Tree tree = Grad.floats(op, "the parameter", parameters, leaves);
    for (int leaf = 0; leaf < leaves.size(); leaf++) {
      if (leaves.get(leaf).dtype().isComplex()) {
        throw new IllegalArgumentException(
            (op + ": " + tree.describe("the parameter", leaf) + " is complex; keep its two parts")
                + " as parameters, and join them with Tensor.complex");
      }
    }
    return tree;
  }

  private static IllegalArgumentException misfit(
      String op, String what, Tensor found, Tensor wanted) {
    return new IllegalArgumentException(
        (op + ": " + what + " is " + found.dtype() + Arrays.toString(found.shape()))
            + (", but must be " + wanted.dtype() + Arrays.toString(wanted.shape())));
  }

  private static String name(String kind, Tree tree, int leaf) {
    return tree.path(leaf).isEmpty() ? kind : kind + "." + tree.path(leaf);
  }

  /**
   * The parameters after some steps, and what the optimizer remembers of their gradients. A {@link
   * Scope} keeps or frees it as a whole.
   *
   * @param <T> how the parameters are nested
   */
  public static final class State<T> extends Values.Group implements AutoCloseable {
    private final Tree tree;
    private final List<String> kinds;

    /** For each parameter, a tensor of each kind. */
    private final List<List<Tensor>> rows;

    private final long steps;

    private State(Tree tree, List<String> kinds, List<List<Tensor>> rows, long steps) {
      this.tree = tree;
      this.kinds = kinds;
      this.rows = rows;
      this.steps = steps;
    }

    /** Returns the parameters, which close with this state. */
    public T parameters() {
      List<Tensor> leaves = new ArrayList<>();
      rows.forEach(row -> leaves.add(row.get(0)));
      return tree.around(leaves);
    }

    /** Returns how many steps led here. */
    public long steps() {
      return steps;
    }

    /**
     * Returns all of this state by name, for {@link Safetensors} or {@link Npz} to save and {@link
     * Optimizer#resume} to take. A parameter's name is {@code parameters} and its keys, joined by
     * dots. The tensors are this state's own, but for a new one named {@code steps}.
     */
    public Map<String, Tensor> tensors() {
      Map<String, Tensor> all = new LinkedHashMap<>();
      for (int leaf = 0; leaf < rows.size(); leaf++) {
        for (int kind = 0; kind < kinds.size(); kind++) {
          all.put(name(kinds.get(kind), tree, leaf), rows.get(leaf).get(kind));
        }
      }
      all.put(STEPS, Tensor.scalar(steps));
      return all;
    }

    /** Frees the parameters and the rest. */
    @Override
    public void close() {
      close(false);
    }

    private void close(boolean wasStepped) {
      // With no iterator, as this must not fail after a step in place, even on a full heap.
      for (int leaf = 0; leaf < rows.size(); leaf++) {
        for (int kind = 0; kind < kinds.size(); kind++) {
          Tensor x = rows.get(leaf).get(kind);
          x.handle().wasStepped |= wasStepped;
          x.close();
        }
      }
    }

    @Override
    public String toString() {
      return "State[" + rows.size() + " parameters, " + steps + " steps]";
    }

    @Override
    protected Collection<?> members() {
      return rows;
    }
  }
}
