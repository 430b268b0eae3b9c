package dev.tenon;

import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.load.NativeLoader;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call through the op table. Each method writes one argument, and has the name of the reader
 * that the op's row in {@code table.rs} gives for it.
 */
final class Call {
  private final int op;
  private final List<@Nullable Tensor> tensors = new ArrayList<>(4);
  private long[] words = new long[12];
  private int wordCount;

  Call(int op) {
    NativeLoader.ensureLoaded();
    this.op = op;
  }

  <T> T given(@Nullable T value, String what) {
    return value != null ? value : Checks.given(null, TensorNatives.opName(op), what);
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

  Call scalar(boolean value) {
    return dtype(DType.BOOL).flag(value);
  }

  Call scalar(long value) {
    return dtype(DType.INT64).integer(value);
  }

  Call scalar(double value) {
    return dtype(DType.FLOAT64).real(value);
  }

  Call axes(Axes axes) {
    return given(axes, "the axes").writeTo(this);
  }

  Tensor run() {
    try {
      return Tensor.adopt(TensorNatives.call(op, ids(), Arrays.copyOf(words, wordCount)));
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  List<Tensor> runForMany() {
    try {
      long[] ids = TensorNatives.callForMany(op, ids(), Arrays.copyOf(words, wordCount));
      List<Tensor> results = new ArrayList<>(ids.length);
      for (long id : ids) {
        results.add(Tensor.adopt(id));
      }
      return Collections.unmodifiableList(results);
    } finally {
      Reference.reachabilityFence(tensors);
    }
  }

  private long[] ids() {
    long[] ids = new long[tensors.size()];
    for (int i = 0; i < ids.length; i++) {
      ids[i] = Tensor.id(tensors.get(i));
    }
    return ids;
  }
}
