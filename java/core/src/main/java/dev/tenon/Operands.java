package dev.tenon;

import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.memory.Handle;
import dev.tenon.internal.memory.Trace;
import java.util.Collection;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives the ids of an op's tensors, and explains a closed one. Each tensor must stay reachable
 * until the library has returned.
 */
final class Operands {
  private Operands() {}

  /** For an op with one tensor. */
  static long id(Object op, @Nullable Tensor tensor) {
    return id(op, tensor, 1, 1);
  }

  /** {@code op} is a name, an elementwise op, or a call. Positions count from 1. */
  static long id(Object op, @Nullable Tensor tensor, int position, int count) {
    if (tensor == null) {
      return Handle.NULL;
    }
    long id = tensor.handle().id();
    if (id == Handle.CLOSED) {
      String which = count == 1 ? "the tensor" : "tensor " + position + " of " + count;
      throw closed(nameOf(op), which, tensor);
    }
    return id;
  }

  static long[] ids(Object op, Collection<? extends @Nullable Tensor> tensors) {
    long[] ids = new long[tensors.size()];
    int position = 0;
    for (Tensor tensor : tensors) {
      ids[position] = id(op, tensor, position + 1, ids.length);
      position++;
    }
    return ids;
  }

  /** Returns a tensor that is neither null nor closed. {@code which} names it in the message. */
  static Tensor live(String op, Tensor tensor, String which) {
    if (Checks.given(tensor, op, which).isClosed()) {
      throw closed(op, which, tensor);
    }
    return tensor;
  }

  private static IllegalStateException closed(String op, String which, Tensor tensor) {
    Handle handle = tensor.handle();
    String summary = TensorNatives.describeFreed(handle.summary());
    Trace trace = handle.trace;
    String subject = summary == null ? which : which + ", " + summary + ",";
    String places = trace == null ? Trace.HINT : trace.places();
    return new IllegalStateException(
        op + ": " + subject + " is closed: " + remedy(handle) + ". " + places,
        trace == null ? null : trace.stacks());
  }

  private static String remedy(Handle handle) {
    if (handle.wasStepped) {
      return "Optimizer.stepInPlace used up its state. Take the parameters from the state that it"
          + " returned, or call step, which keeps the old state";
    }
    return handle.wasFreedByScope()
        ? "its scope freed it. Pass it to the scope's keep or retainOnly, or make it in"
            + " Scope.outside if it is a constant or is cached. A function given to Grad has a"
            + " scope of its own"
        : "close() was called on it. Close it after its last use, or put it in a SharedTensor"
            + " if other threads read it";
  }

  private static String nameOf(Object op) {
    if (op instanceof Enum) {
      String constant = ((Enum<?>) op).name().toLowerCase(Locale.ROOT);
      return Pattern.compile("_(.)")
          .matcher(constant)
          .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT));
    }
    return op.toString();
  }
}
