package dev.tenon;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Spoils each argument of each public method in turn. Whatever else happens, it must not be a
 * panic, a {@code NullPointerException} or the end of the JVM.
 */
class BadArgumentsTest {
  private static final long HUGE = 1L << 45;

  private final Map<Class<?>, Object> ordinary = new HashMap<>();
  private final List<String> faults = new ArrayList<>();
  private int calls;

  @BeforeEach
  void chooseOrdinaryArguments(@TempDir Path folder) {
    Tensor matrix = Tensor.of(new float[] {2, 1, 1, 3}, 2, 2);
    List.of(
            matrix,
            DType.FLOAT32,
            Device.cpu(),
            Axes.of(0),
            Order.ASCENDING,
            Conv.defaults(),
            Index.all(),
            PrintOptions.defaults(),
            Transform.defaults(),
            TensorRandom.seeded(1),
            Tensor.builder(DType.FLOAT32, 4, 4),
            "ij->ji",
            new long[] {2, 2},
            new int[] {0},
            new Tensor[] {matrix},
            new Index[] {Index.all()})
        .forEach(value -> ordinary.put(value.getClass(), value));
    ordinary.putAll(Map.of(long.class, 1L, int.class, 0, double.class, 0.5, float.class, 1f));
    ordinary.put(boolean.class, true);
    ordinary.put(List.class, List.of(matrix));
    ordinary.put(Map.class, Map.of());
    ordinary.put(ByteBuffer.class, ByteBuffer.allocate(1 << 10));
    ordinary.put(Path.class, folder.resolve("file"));
    ordinary.put(InputStream.class, new ByteArrayInputStream(new byte[0]));
    ordinary.put(OutputStream.class, OutputStream.nullOutputStream());
  }

  @Test
  void nullIsABadArgumentLikeAnyOther() {
    spoil(type -> !type.isPrimitive(), null);
    assertSound(250);
  }

  @Test
  void extremeNumbers() {
    for (long number : new long[] {Long.MIN_VALUE, -HUGE, -1, 0, HUGE, Long.MAX_VALUE}) {
      spoil(long.class::equals, number);
      spoil(long[].class::equals, new long[] {number});
      spoil(long[].class::equals, new long[] {number, number});
      spoil(long[].class::equals, new long[] {0, number});
    }
    for (int number : new int[] {Integer.MIN_VALUE, -3, 2, Integer.MAX_VALUE}) {
      spoil(int.class::equals, number);
      spoil(int[].class::equals, new int[] {number, number});
    }
    for (double number : new double[] {Double.NaN, Double.NEGATIVE_INFINITY, 1e-300, 1e300}) {
      spoil(double.class::equals, number);
    }
    assertSound(1000);
  }

  @Test
  void tensorsWithNoAxesNoElementsOrAnotherDtype() {
    for (DType dtype : List.of(DType.BOOL, DType.UINT64, DType.FLOAT16, DType.FLOAT32)) {
      for (long[] shape : new long[][] {{}, {0}, {2}, {0, 2}, {2, 0}, {0, 2, 2}, {HUGE, 0}}) {
        spoil(Tensor.class::equals, Tensor.ones(dtype, shape));
      }
    }
    assertSound(5000);
  }

  @Test
  void closedTensors() {
    Tensor closed = Tensor.scalar(1);
    closed.close();
    spoil(Tensor.class::equals, closed);
    assertSound(250);
  }

  private void assertSound(int leastCalls) {
    assertThat(faults).isEmpty();
    assertThat(calls).isGreaterThan(leastCalls);
  }

  private void spoil(Predicate<Class<?>> takes, Object bad) {
    List<Class<?>> classes =
        List.of(
            Tensor.class,
            Nn.class,
            Linalg.class,
            Fft.class,
            Transform.class,
            TensorRandom.class,
            TensorBuilder.class,
            DType.class,
            Axes.class,
            Conv.class,
            Index.class,
            Npy.class,
            Npz.class,
            Safetensors.class,
            Images.class,
            PrintOptions.class);
    for (Class<?> owner : classes) {
      for (Method method : owner.getDeclaredMethods()) {
        if (Modifier.isPublic(method.getModifiers())
            && !method.getName().matches("close|build|valueOf")) {
          spoil(method, takes, bad);
        }
      }
    }
  }

  private void spoil(Method method, Predicate<Class<?>> takes, Object bad) {
    Object receiver = ordinary.get(method.getDeclaringClass());
    Class<?>[] types = method.getParameterTypes();
    Object[] arguments = Arrays.stream(types).map(ordinary::get).toArray();
    if (types.length > 0 && types[0] == String.class && method.getName().matches("read|write.*")) {
      arguments[0] = ordinary.get(Path.class).toString();
    }
    if (bad != null
        && takes.test(method.getDeclaringClass())
        && !Modifier.isStatic(method.getModifiers())) {
      call(method, bad, arguments);
    }
    for (int i = 0; i < types.length; i++) {
      if (takes.test(types[i])) {
        Object[] spoiled = arguments.clone();
        spoiled[i] = bad;
        call(method, receiver, spoiled);
      }
    }
  }

  private void call(Method method, Object receiver, Object[] arguments) {
    calls++;
    try {
      Scope.run(() -> method.invoke(receiver, arguments));
    } catch (ReflectiveOperationException e) {
      Throwable thrown = e instanceof InvocationTargetException ? e.getCause() : e;
      if (!(thrown instanceof IllegalArgumentException
          || thrown instanceof IllegalStateException
          || thrown instanceof TensorMemoryException
          || thrown instanceof IOException)) {
        faults.add(
            receiver + "." + method.getName() + Arrays.deepToString(arguments) + ": " + thrown);
      }
    }
  }
}
