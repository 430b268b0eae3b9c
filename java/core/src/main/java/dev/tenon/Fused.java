package dev.tenon;

import dev.tenon.internal.jni.FusedNatives;
import dev.tenon.internal.load.NativeLoader;
import dev.tenon.internal.memory.Handle;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A function of tensors that runs in one call to the library, and its elementwise ops in one pass
 * over memory. Any thread may use it.
 *
 * <pre>{@code
 * Fused gate = Fused.of(in -> List.of(in.get(0).multiply(in.get(1)).tanh()));
 * Tensor y = gate.apply(a, b).get(0);
 * }</pre>
 *
 * <p>The function is traced once for each set of shapes, dtypes and devices, of which the last 64
 * are kept. After that its ops run without it. So whatever it reads but its inputs, such as a field
 * or a weight, stays as it was in the trace. A {@link TensorRandom} that it uses on its own thread
 * gives new numbers each time.
 *
 * <p>The function can't read the elements of a tensor that depends on its inputs: that is an {@link
 * IllegalArgumentException}. Nor can it use a {@link MutableTensor}. It runs in a {@link Scope} of
 * its own, and may call {@link Grad}, or be called within it.
 *
 * <p>This belongs to no scope. The traces, and the tensors that they hold, are freed by {@link
 * #close} or after garbage collection.
 */
public final class Fused implements AutoCloseable {
  private static final String OP = "apply";
  private static final int FEW_INPUTS = 4;
  private static final long[] NO_STREAMS = {};

  private final Function<List<Tensor>, List<Tensor>> function;
  private final FusedRule rule;

  /** Not a monitor, which would pin a virtual thread for as long as the function runs. */
  private final Lock tracing = new ReentrantLock();

  /** The counters of the sources of random numbers. Plans name them by their place here. */
  private final List<AtomicLong> sources = new CopyOnWriteArrayList<>();

  /** Made at the first call, so that a static field can hold this before the library has loaded. */
  private volatile @Nullable Native plans;

  private boolean isClosed;

  /** Only a hint, so it needs no lock. */
  private boolean givesOne = true;

  private Fused(Function<List<Tensor>, List<Tensor>> function) {
    this.function = function;
    rule = new FusedRule(function);
  }

  /** Returns the fused form of a function. It is not called yet. */
  public static Fused of(Function<List<Tensor>, List<Tensor>> function) {
    return new Fused(Checks.given(function, "Fused.of", "the function"));
  }

  /** Returns what the function gives for these inputs, as new tensors in an unmodifiable list. */
  public List<Tensor> apply(Tensor... inputs) {
    int count = Checks.given(inputs, OP, "the array of tensors").length;
    try {
      if (givesOne && count > 0 && count <= FEW_INPUTS && !Draws.isTracing()) {
        long result =
            FusedNatives.runForOne(
                plans(), count, id(inputs, 0), id(inputs, 1), id(inputs, 2), id(inputs, 3));
        if (result != 0) {
          return List.of(Tensor.adopt(result));
        }
      }
      List<Tensor> results = applyToAny(Arrays.asList(inputs));
      givesOne = results.size() == 1;
      return results;
    } finally {
      Reference.reachabilityFence(inputs);
      Reference.reachabilityFence(this);
    }
  }

  /** Frees the traces. Closing it again does nothing. */
  @Override
  public void close() {
    synchronized (rule) {
      isClosed = true;
      if (plans != null) {
        plans.close();
      }
    }
    rule.close();
  }

  private long plans() {
    Native known = plans;
    return known != null ? known.handle.id() : firstPlans();
  }

  private long firstPlans() {
    NativeLoader.ensureLoaded();
    synchronized (rule) {
      if (plans == null && !isClosed) {
        plans = Scope.outside(() -> new Native(FusedNatives.create()));
      }
      return plans == null ? Handle.CLOSED : plans.handle.id();
    }
  }

  private static long id(Tensor[] inputs, int i) {
    return i < inputs.length ? Operands.id(OP, inputs[i], i + 1, inputs.length) : 0;
  }

  private List<Tensor> applyToAny(List<Tensor> inputs) {
    long[] ids = Operands.ids(OP, inputs);
    inputs.forEach(x -> Checks.given(x, OP, "a tensor"));
    if (Draws.isTracing()) {
      // The function around this one gets its ops.
      return call(inputs);
    }
    long[] results = sources.isEmpty() ? FusedNatives.run(plans(), ids, NO_STREAMS) : null;
    if (results != null) {
      return Call.adopt(results);
    }
    long[] way = FusedNatives.way(plans(), ids);
    boolean wasRun = way[0] != FusedNatives.TRACE && sources.isEmpty();
    if (way[0] == FusedNatives.TRACE) {
      way = trace(ids);
    }
    if (way[0] == FusedNatives.RUN_WITH_RULE) {
      return Tape.withRule(OP, inputs, constants -> apply(constants.toArray(new Tensor[0])), rule);
    } else if (way[0] == FusedNatives.CALL || way[0] == FusedNatives.TRACE || wasRun) {
      return call(inputs);
    }
    List<AtomicLong> counters = new ArrayList<>();
    Arrays.stream(way).skip(1).forEach(i -> counters.add(sources.get((int) i)));
    long[] streams = counters.stream().mapToLong(Draws::next).toArray();
    results = FusedNatives.run(plans(), ids, streams);
    return results != null
        ? Call.adopt(results)
        : Draws.startingWith(counters, streams, () -> call(inputs));
  }

  /** Returns the way to apply the function from now on. */
  private long[] trace(long[] ids) {
    tracing.lock();
    try {
      long[] way = FusedNatives.way(plans(), ids);
      if (way[0] != FusedNatives.TRACE) {
        return way;
      }
      Scope.run(() -> learn(new Native(FusedNatives.start(ids))));
      return FusedNatives.way(plans(), ids);
    } finally {
      tracing.unlock();
    }
  }

  private void learn(Native trace) {
    long id = trace.handle.id();
    List<Tensor> inputs = Call.adopt(FusedNatives.traced(id));
    List<AtomicLong> drawn = new ArrayList<>();
    List<Tensor> results = List.of();
    try {
      results =
          Draws.tracing(FusedNatives.firstStream(id), drawn, () -> checked(function.apply(inputs)));
      drawn.stream().distinct().filter(source -> !sources.contains(source)).forEach(sources::add);
      long[] numbers = drawn.stream().mapToLong(sources::indexOf).toArray();
      FusedNatives.learn(plans(), id, Operands.ids(OP, results), numbers);
    } finally {
      Reference.reachabilityFence(results);
      Reference.reachabilityFence(trace);
    }
  }

  /** The function gets tensors of its own, and the caller too, as when a plan runs. */
  private List<Tensor> call(List<Tensor> inputs) {
    return Scope.call(() -> aliases(checked(function.apply(aliases(inputs)))));
  }

  private static List<Tensor> aliases(List<Tensor> tensors) {
    return tensors.stream().map(x -> x.astype(x.dtype())).collect(Collectors.toUnmodifiableList());
  }

  private static List<Tensor> checked(@Nullable List<Tensor> results) {
    List<Tensor> given = Checks.given(results, OP, "the function's result");
    given.forEach(y -> Operands.live(OP, y, "a result of the function"));
    return given;
  }

  private static final class Native extends Resource {
    Native(long id) {
      super(id);
    }
  }
}
