package dev.tenon;

import dev.tenon.Ops.IndexKind;
import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.load.NativeLoader;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/** One call through the op table. Each method writes one argument for {@code arguments.rs}. */
final class Call {
  private final int op;

  /** Null for an op of the table. */
  private final @Nullable String name;

  private final List<@Nullable Tensor> tensors = new ArrayList<>(4);
  private long[] words = new long[12];
  private int wordCount;

  Call(int op) {
    NativeLoader.ensureLoaded();
    this.op = op;
    name = null;
  }

  /** For a native method that isn't in the table, but takes arguments as its ops do. */
  Call(String name) {
    op = -1;
    this.name = name;
  }

  /** Returns the op's name. */
  @Override
  public String toString() {
    return name != null ? name : TensorNatives.opName(op);
  }

  private <T> T given(@Nullable T value, String what) {
    return value != null ? value : Checks.given(null, toString(), what);
  }

  Call tensor(@Nullable Tensor tensor) {
    tensors.add(tensor);
    return this;
  }

  Call optional(@Nullable Tensor tensor) {
    return tensor == null ? flag(false) : flag(true).tensor(tensor);
  }

  Call tensors(List<Tensor> list) {
    int before = tensors.size();
    tensors.addAll(given(list, "the list of tensors"));
    return integer(tensors.size() - before);
  }

  Call tensors(Tensor[] array) {
    return tensors(Arrays.asList(given(array, "the array of tensors")));
  }

  Call integer(long value) {
    if (wordCount == words.length) {
      words = Arrays.copyOf(words, 2 * wordCount);
    }
    words[wordCount++] = value;
    return this;
  }

  Call integers(long[] values) {
    integer(given(values, "an array of numbers").length);
    for (long value : values) {
      integer(value);
    }
    return this;
  }

  Call integers(int[] axes) {
    integer(given(axes, "the array of axes").length);
    for (int axis : axes) {
      integer(axis);
    }
    return this;
  }

  Call shape(long[] shape) {
    return integers(given(shape, "the shape"));
  }

  Call real(double value) {
    return integer(Double.doubleToRawLongBits(value));
  }

  Call reals(double[] values) {
    integer(given(values, "an array of numbers").length);
    for (double value : values) {
      real(value);
    }
    return this;
  }

  Call optionalReal(@Nullable Double value) {
    return value == null ? flag(false) : flag(true).real(value);
  }

  Call flag(boolean value) {
    return integer(value ? 1 : 0);
  }

  Call text(String text) {
    return integers(given(text, "the text").chars().toArray());
  }

  Call dtype(DType dtype) {
    return integer(given(dtype, "the dtype").code());
  }

  Call device(Device device) {
    return integer(given(device, "the device").id());
  }

  Call scalar(Scalar number) {
    return dtype(number.dtype).integer(number.bits);
  }

  Call member(Member member) {
    return integer(member.code());
  }

  Call axes(Axes axes) {
    int[] listed = given(axes, "the axes").listed;
    return (listed == null ? flag(false) : flag(true).integers(listed)).flag(axes.keepDims);
  }

  Call transform(Transform options) {
    return integers(given(options, "the options").sizes)
        .integers(options.axes)
        .member(options.norm);
  }

  Call indices(Index[] items) {
    integer(given(items, "the array of indices").length);
    for (Index item : items) {
      member(given(item, "an index").kind);
      if (item.kind == IndexKind.INTEGER) {
        integer(Objects.requireNonNull(item.start));
      } else if (item.kind == IndexKind.SLICE) {
        optionalInteger(item.start).optionalInteger(item.stop).integer(item.step);
      } else if (item.kind == IndexKind.TENSOR) {
        tensor(item.tensor);
      }
    }
    return this;
  }

  Call optionalInteger(@Nullable Long value) {
    return value == null ? flag(false) : flag(true).integer(value);
  }

  /** Calls such a method with the ids of the tensors, and the other words. */
  long into(ToLongBiFunction<long[], long[]> method) {
    try {
      return method.applyAsLong(Operands.ids(this, tensors), Arrays.copyOf(words, wordCount));
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  Tensor run() {
    try {
      return Tensor.adopt(
          TensorNatives.call(op, Operands.ids(this, tensors), Arrays.copyOf(words, wordCount)));
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  List<Tensor> runForMany() {
    try {
      return adopt(
          TensorNatives.callForMany(
              op, Operands.ids(this, tensors), Arrays.copyOf(words, wordCount)));
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  /** Takes over the handles that the library has returned. */
  static List<Tensor> adopt(long[] ids) {
    List<Tensor> results = new ArrayList<>(ids.length);
    for (long id : ids) {
      results.add(Tensor.adopt(id));
    }
    return Collections.unmodifiableList(results);
  }

  /** A member of an enum that the library knows by number. */
  interface Member {
    int code();
  }
}
