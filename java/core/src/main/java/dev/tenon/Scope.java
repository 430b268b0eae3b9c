package dev.tenon;

import dev.tenon.internal.interop.Searched;
import dev.tenon.internal.interop.Values;
import dev.tenon.internal.memory.Handle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Frees, when it closes, each tensor that its thread made while it was the innermost scope.
 *
 * <pre>{@code
 * try (Scope scope = Scope.open()) {
 *   Tensor p = Nn.softmax(x.matmul(w).add(1), -1);
 *   return scope.keep(p); // all else is freed here
 * }
 * }</pre>
 *
 * <p>Scopes nest, belong to one thread and aren't inherited. Using one from another thread, or
 * closing it before a scope within it, throws {@link IllegalStateException} and changes nothing. A
 * scope doesn't keep a tensor alive: a forgotten one is freed after garbage collection.
 */
public final class Scope implements AutoCloseable {
  /** Null outside all scopes, so that a pooled thread keeps nothing of Tenon's. */
  private static final ThreadLocal<@Nullable Scope> INNERMOST = new ThreadLocal<>();

  private static final int LEAST_PRUNE_SIZE = 1024;

  private final Thread thread = Thread.currentThread();
  private final @Nullable Scope outer = INNERMOST.get();

  /** May also list handles that have since been closed, or have moved to another scope. */
  private final List<Handle> handles = new ArrayList<>(4);

  private int pruneSize = LEAST_PRUNE_SIZE;
  private boolean closed;

  private Scope() {}

  /** Opens a scope within this thread's current one. */
  public static Scope open() {
    Scope scope = new Scope();
    INNERMOST.set(scope);
    return scope;
  }

  /** Runs {@code body} in a scope of its own. */
  public static <E extends Exception> void run(Action<E> body) throws E {
    Checks.given(body, "Scope.run", "the body");
    call(
        () -> {
          body.run();
          return true;
        });
  }

  /**
   * Runs {@code body} in a scope of its own, and keeps the tensor that it returns; or the tensors
   * in the collection, map (keys too), array, {@code Optional}, record or result of Tenon's that it
   * returns, to any depth.
   */
  public static <T extends @Nullable Object, E extends Exception> T call(Computation<T, E> body)
      throws E {
    Checks.given(body, "Scope.call", "the body");
    Scope scope = open();
    try {
      T result = body.call();
      scope.checkInnermost();
      Values.in(result, null).keepIn(scope);
      return result;
    } finally {
      // Scopes that the body left open go too, or a pooled thread would be stuck within them.
      for (Scope inner = INNERMOST.get(); inner != null && !scope.closed; inner = inner.outer) {
        inner.close();
      }
    }
  }

  /**
   * Runs {@code body} as if this thread had no scope, and returns its result. Use it for a constant
   * or a cached value that is made on first use, which a request's scope would otherwise free. All
   * that the body makes lasts until it is closed or forgotten.
   */
  public static <T extends @Nullable Object, E extends Exception> T outside(Computation<T, E> body)
      throws E {
    Checks.given(body, "Scope.outside", "the body");
    Scope suspended = INNERMOST.get();
    INNERMOST.set(null);
    try {
      return body.call();
    } finally {
      for (Scope left = INNERMOST.get(); left != null; left = left.outer) {
        left.close();
      }
      INNERMOST.set(suspended);
    }
  }

  /** Within {@link #call}, before any other has opened, that is the call's own scope. */
  static Scope innermost() {
    return Objects.requireNonNull(INNERMOST.get());
  }

  /** Gives a new tensor to this thread's innermost scope, if it has one. */
  static void enlist(Handle handle) {
    Scope scope = INNERMOST.get();
    if (scope != null) {
      scope.add(handle);
    }
  }

  /**
   * Moves a tensor to the enclosing scope, or out of all scopes if there is none, and returns it. A
   * tensor that outlives this scope anyway is left alone.
   */
  public Tensor keep(Tensor tensor) {
    keep(handleOf(tensor, "keep"));
    return tensor;
  }

  void keep(Handle handle) {
    checkUsable();
    for (Scope owner = (Scope) handle.scope; owner != null; owner = owner.outer) {
      if (owner == this) {
        handle.scope = null;
        if (outer != null) {
          outer.add(handle);
        }
        break;
      }
    }
  }

  /** Takes over all that the scopes within this one have, if this thread is within it. */
  void absorbInner() {
    List<Scope> within = new ArrayList<>();
    for (Scope inner = INNERMOST.get(); inner != this; inner = inner.outer) {
      if (inner == null) {
        return;
      }
      within.add(inner);
    }
    for (Scope inner : within) {
      inner.prune();
      inner.handles.forEach(this::add);
      inner.handles.clear();
    }
  }

  /** Returns the tensors and other resources that this scope would free. */
  List<Object> contents() {
    prune();
    List<Object> all = new ArrayList<>();
    handles.stream().map(Handle::get).filter(Objects::nonNull).forEach(all::add);
    return all;
  }

  /**
   * Moves a tensor into this scope, and returns it. Use it for the result of another thread, which
   * must first have left that thread's scopes, as the result of {@link #call} does.
   */
  public Tensor adopt(Tensor tensor) {
    Handle handle = handleOf(tensor, "adopt");
    Operands.live("adopt", tensor, "the tensor");
    Scope owner = (Scope) handle.scope;
    if (owner == null ? !handle.claim(this) : owner.thread != thread) {
      throw new IllegalStateException(
          "adopt: the tensor is in a scope of another thread, which must keep or detach it first");
    }
    add(handle);
    Searched.noteAdoption();
    return tensor;
  }

  /** Moves a tensor out of all of this thread's scopes, and returns it. */
  public Tensor detach(Tensor tensor) {
    detach(handleOf(tensor, "detach"));
    return tensor;
  }

  void detach(Handle handle) {
    Scope owner = (Scope) handle.scope;
    if (owner != null && handle.id() != Handle.CLOSED) {
      owner.checkUsable();
      handle.scope = null;
    }
  }

  /** Frees this scope's tensors but for these, and stays open: call it at the end of each step. */
  public void retainOnly(Tensor... survivors) {
    retainOnly(Arrays.asList(Checks.given(survivors, "retainOnly", "the array of tensors")));
  }

  /** Frees this scope's tensors but for these, and stays open. */
  public void retainOnly(Collection<Tensor> survivors) {
    retain(survivors);
  }

  void retain(Collection<?> survivors) {
    checkUsable();
    Set<Handle> spared = Collections.newSetFromMap(new IdentityHashMap<>(4));
    for (Object survivor : Checks.given(survivors, "retainOnly", "the collection of tensors")) {
      spared.add(handleOf(survivor, "retainOnly"));
    }
    for (Handle handle : handles) {
      if (handle.scope == this && !spared.contains(handle)) {
        handle.freeWithScope();
      }
    }
    prune();
  }

  /** Frees this scope's tensors. Closing it again does nothing. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    checkInnermost();
    closed = true;
    INNERMOST.set(outer);
    for (Handle handle : handles) {
      if (handle.scope == this) {
        handle.scope = null;
        handle.freeWithScope();
      }
    }
    handles.clear();
  }

  private void add(Handle handle) {
    if (handles.size() >= pruneSize) {
      prune();
    }
    handle.scope = this;
    handles.add(handle);
  }

  private void prune() {
    handles.removeIf(handle -> handle.scope != this || handle.id() == Handle.CLOSED);
    pruneSize = Math.max(LEAST_PRUNE_SIZE, 2 * handles.size());
  }

  private Handle handleOf(Object owned, String op) {
    checkUsable();
    return handleOf(Checks.given(owned, op, "the tensor"));
  }

  static Handle handleOf(Object owned) {
    return owned instanceof Resource ? ((Resource) owned).handle : ((Tensor) owned).handle();
  }

  private void checkUsable() {
    if (Thread.currentThread() != thread) {
      throw new IllegalStateException("the scope belongs to the thread " + thread.getName());
    } else if (closed) {
      throw new IllegalStateException("the scope is closed");
    }
  }

  private void checkInnermost() {
    checkUsable();
    if (INNERMOST.get() != this) {
      throw new IllegalStateException("a scope opened within this one is still open");
    }
  }

  /**
   * The body of {@link #run}.
   *
   * @param <E> what it may throw
   */
  @FunctionalInterface
  public interface Action<E extends Exception> {
    /** Does the work. */
    void run() throws E;
  }

  /**
   * The body of {@link #call}.
   *
   * @param <T> its result
   * @param <E> what it may throw
   */
  @FunctionalInterface
  public interface Computation<T extends @Nullable Object, E extends Exception> {
    /** Does the work. */
    T call() throws E;
  }
}
