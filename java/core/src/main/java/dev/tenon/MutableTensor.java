package dev.tenon;

import dev.tenon.Ops.IndexKind;
import dev.tenon.internal.jni.MutableNatives;
import dev.tenon.internal.memory.Handle;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.Objects;

/**
 * A tensor that changes in place, on any device, from {@link Tensor#mutableCopy}. A change costs
 * what it changes. To compute with the elements, take a {@link #snapshot}.
 *
 * <p>Any thread may use it. Each call takes effect as a whole, or if it fails not at all. It is
 * freed as a tensor is, and its errors are a tensor's. It has no gradient, so it refuses a tensor
 * that {@link Grad} is differentiating.
 */
public final class MutableTensor extends Resource {
  MutableTensor(long id) {
    super(id);
  }

  /** Returns the size of each axis. */
  public long[] shape() {
    long[] facts = facts("shape");
    return Arrays.copyOfRange(facts, 2, facts.length);
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return DType.fromCode((int) facts("dtype")[0]);
  }

  /** Returns the device that holds the elements. */
  public Device device() {
    return Device.fromId((int) facts("device")[1]);
  }

  /**
   * Returns the present elements, which never change, and copies nothing. While it or a view of it
   * is open, the next change other than an append copies all elements, once.
   */
  public Tensor snapshot() {
    return Tensor.adopt(alive(MutableNatives.snapshot(id("snapshot"))));
  }

  /** Returns a copy of what {@link Tensor#get} would select. */
  public Tensor get(Index... indices) {
    Call call = new Call("get").indices(indices);
    return Tensor.adopt(
        alive(call.into((tensors, words) -> MutableNatives.get(id("get"), tensors, words))));
  }

  /** Does NumPy's {@code x[indices] = values}, by the rules of {@link Tensor#set}. */
  public void set(Tensor values, Index... indices) {
    Index only = indices != null && indices.length == 1 ? indices[0] : null;
    if (only == null || only.kind != IndexKind.INTEGER) {
      update("set", values, indices, false);
      return;
    }
    // The usual call in a loop, without the arrays of the general one.
    try {
      MutableNatives.setRow(
          id("set"), Operands.id("set", values), Objects.requireNonNull(only.start));
    } finally {
      Reference.reachabilityFence(this);
      Reference.reachabilityFence(values);
    }
  }

  /** As {@link #set}, but adds the values. Where a position repeats, all are added. */
  public void scatterAdd(Tensor values, Index... indices) {
    update("scatterAdd", values, indices, true);
  }

  private void update(String op, Tensor values, Index[] indices, boolean add) {
    new Call(op)
        .tensor(values)
        .indices(indices)
        .into(
            (tensors, words) -> {
              MutableNatives.update(id(op), tensors, words, add);
              return alive(0);
            });
  }

  /**
   * Adds values at the end of an axis, converted to this dtype. They have this shape on the other
   * axes; without the axis itself, they are one position of it. The room doubles when it runs out,
   * so an append costs what it adds, on average, even while snapshots are open.
   */
  public void append(Tensor values, int axis) {
    try {
      MutableNatives.append(id("append"), Operands.id("append", values), axis);
    } finally {
      Reference.reachabilityFence(this);
      Reference.reachabilityFence(values);
    }
  }

  /** Keeps the first {@code size} positions of an axis. The room stays, for later appends. */
  public void truncate(int axis, long size) {
    try {
      MutableNatives.truncate(id("truncate"), axis, size);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns one element, given a position on each axis. */
  public double getDouble(long... index) {
    return Double.longBitsToDouble(element("getDouble", DType.FLOAT64, index));
  }

  /** Returns one element, given a position on each axis, converted as by {@link Tensor#getLong}. */
  public long getLong(long... index) {
    return element("getLong", DType.INT64, index);
  }

  /**
   * Sets one element, given a position on each axis. An integer dtype drops the fraction, and must
   * hold the rest.
   */
  public void setDouble(long[] index, double value) {
    setElement("setDouble", index, Scalar.of(value));
  }

  /** Sets one element, given a position on each axis. An integer dtype must hold the value. */
  public void setLong(long[] index, long value) {
    setElement("setLong", index, Scalar.of(value));
  }

  /** Returns the dtype, the shape and the device. To see the elements, print a snapshot. */
  @Override
  public String toString() {
    if (handle.id() == Handle.CLOSED) {
      return "MutableTensor(closed)";
    }
    return "MutableTensor(" + dtype() + Arrays.toString(shape()) + ", " + device() + ")";
  }

  private long element(String op, DType dtype, long[] index) {
    return alive(
        MutableNatives.element(id(op), dtype.code(), Checks.given(index, op, "the index")));
  }

  private void setElement(String op, long[] index, Scalar value) {
    try {
      MutableNatives.setElement(
          id(op), value.dtype.code(), value.bits, Checks.given(index, op, "the index"));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private long[] facts(String op) {
    try {
      return MutableNatives.describe(id(op));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private long id(String op) {
    long id = handle.id();
    if (id == Handle.CLOSED) {
      String cause = handle.wasFreedByScope() ? "its scope freed it" : "close() was called on it";
      throw new IllegalStateException(op + ": the mutable tensor is closed: " + cause);
    } else if (Draws.isTracing()) {
      throw new IllegalStateException(
          op
              + ": a fused function can't use a MutableTensor, since it runs only once;"
              + " pass a snapshot as an input");
    } else if (Draws.isInBlock()) {
      throw new IllegalStateException(
          op
              + ": the function of a checkpoint can't use a MutableTensor, since it runs twice;"
              + " pass a snapshot as an argument");
    }
    return id;
  }

  /** Passes on the result of a native call, and keeps this from being collected before. */
  private long alive(long result) {
    try {
      return result;
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
