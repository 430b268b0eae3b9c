package dev.tenon.oracle;

import dev.tenon.Fft;
import dev.tenon.Fused;
import dev.tenon.Linalg;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs the subject of a case as a fused function, which was traced on other values. */
final class Fusing {
  private static final Set<Class<?>> OWNERS =
      Set.of(Tensor.class, Nn.class, Linalg.class, Fft.class);

  private Fusing() {}

  /** A value that stayed in the trace, and shouldn't have, then shows in the result. */
  static List<Tensor> apply(Function<List<Tensor>, List<Tensor>> function, List<Tensor> inputs) {
    try (Fused fused = Fused.of(function)) {
      try {
        fused.apply(inputs.stream().map(x -> x.stopGradient().flip()).toArray(Tensor[]::new));
      } catch (IllegalArgumentException e) {
        // The op takes no such values, so the next call traces it.
      }
      return fused.apply(inputs.toArray(new Tensor[0]));
    }
  }

  static @Nullable Object invoke(
      Method method, @Nullable Object receiver, @Nullable Object[] arguments)
      throws ReflectiveOperationException {
    // The call on other values would take a random source's first stream.
    if (method.getReturnType() != Tensor.class
        || !OWNERS.contains(method.getDeclaringClass())
        || Arrays.asList(method.getParameterTypes()).contains(TensorRandom.class)) {
      return method.invoke(receiver, arguments);
    }
    List<Tensor> inputs = new ArrayList<>();
    UnaryOperator<Tensor> collect =
        x -> {
          inputs.add(x);
          return x;
        };
    replaced(receiver, collect);
    replaced(arguments, collect);
    return apply(traced -> List.of(call(method, receiver, arguments, traced)), inputs).get(0);
  }

  private static Tensor call(
      Method method, @Nullable Object receiver, @Nullable Object[] arguments, List<Tensor> traced) {
    Iterator<Tensor> each = traced.iterator();
    try {
      Object on = replaced(receiver, x -> each.next());
      return (Tensor) method.invoke(on, (Object[]) replaced(arguments, x -> each.next()));
    } catch (InvocationTargetException e) {
      throw (RuntimeException) e.getCause();
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  private static @Nullable Object replaced(@Nullable Object value, UnaryOperator<Tensor> replace) {
    if (value instanceof Object[]) {
      @Nullable Object[] items = ((Object[]) value).clone();
      Arrays.setAll(items, i -> replaced(items[i], replace));
      return items;
    } else if (value instanceof List) {
      List<@Nullable Object> items = new ArrayList<>();
      ((List<?>) value).forEach(item -> items.add(replaced(item, replace)));
      return items;
    }
    return value instanceof Tensor ? replace.apply((Tensor) value) : value;
  }
}
