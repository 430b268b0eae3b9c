package dev.tenon;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One item of a NumPy subscript. {@code x[1, 2:, ..., ::-1]} is {@code x.get(at(1), from(2),
 * ellipsis(), all().step(-1))}. Negative positions count from the end, and the bounds of a slice
 * are clamped to the axis. Immutable.
 */
public final class Index {
  // The kinds, as subscript.rs numbers them.
  private static final int INTEGER = 0;
  private static final int SLICE = 1;
  private static final int ELLIPSIS = 2;
  private static final int NEW_AXIS = 3;
  private static final int TENSOR = 4;

  private final int kind;
  private final @Nullable Long start;
  private final @Nullable Long stop;
  private final long step;
  private final @Nullable Tensor tensor;

  private Index(
      int kind, @Nullable Long start, @Nullable Long stop, long step, @Nullable Tensor tensor) {
    this.kind = kind;
    this.start = start;
    this.stop = stop;
    this.step = step;
    this.tensor = tensor;
  }

  /** Returns {@code position}: one place on an axis, which leaves the result. */
  public static Index at(long position) {
    return new Index(INTEGER, position, null, 1, null);
  }

  /** Returns {@code :}, a whole axis. */
  public static Index all() {
    return new Index(SLICE, null, null, 1, null);
  }

  /** Returns {@code start:stop}, which leaves out {@code stop}. */
  public static Index range(long start, long stop) {
    return new Index(SLICE, start, stop, 1, null);
  }

  /** Returns {@code start:}. */
  public static Index from(long start) {
    return new Index(SLICE, start, null, 1, null);
  }

  /** Returns {@code :stop}, which leaves out {@code stop}. */
  public static Index until(long stop) {
    return new Index(SLICE, null, stop, 1, null);
  }

  /** Returns {@code ...}: all the axes that the other items leave over. */
  public static Index ellipsis() {
    return new Index(ELLIPSIS, null, null, 1, null);
  }

  /** Returns {@code None}: a new axis of size 1. */
  public static Index newAxis() {
    return new Index(NEW_AXIS, null, null, 1, null);
  }

  /** Returns the positions in an integer tensor, or those where a {@code bool} mask is true. */
  public static Index of(Tensor tensor) {
    return new Index(TENSOR, null, null, 1, Checks.given(tensor, "Index.of", "the tensor"));
  }

  /** Returns this slice with a step. A negative one walks backwards. */
  public Index step(long step) {
    if (kind != SLICE) {
      throw new IllegalArgumentException("step: only a slice has one, and this is " + this);
    }
    return new Index(SLICE, start, stop, step, null);
  }

  static Call writeTo(Call call, Index[] items) {
    List<Tensor> tensors = new ArrayList<>();
    call.integer(6L * call.given(items, "the array of indices").length);
    for (Index item : items) {
      call.integer(call.given(item, "an index").kind);
      call.flag(item.start != null).integer(item.start == null ? 0 : item.start);
      call.flag(item.stop != null).integer(item.stop == null ? 0 : item.stop);
      call.integer(item.step);
      if (item.tensor != null) {
        tensors.add(item.tensor);
      }
    }
    return call.tensors(tensors);
  }

  /** Returns this item as Python writes it. */
  @Override
  public String toString() {
    String range = (start == null ? "" : start) + ":" + (stop == null ? "" : stop);
    String slice = step == 1 ? range : range + ":" + step;
    return List.of(String.valueOf(start), slice, "...", "None", "a tensor").get(kind);
  }
}
