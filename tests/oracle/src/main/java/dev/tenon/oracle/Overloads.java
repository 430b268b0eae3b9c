package dev.tenon.oracle;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the one public method that some arguments fit. A {@link BigInteger} fits {@code int} and
 * {@code long}, a list fits an array, and anything else fits its own type alone.
 */
final class Overloads {
  private final Map<Class<?>, Map<String, List<Method>>> methods = new HashMap<>();

  Method find(Class<?> owner, String name, List<@Nullable Object> arguments) {
    List<Method> fitting =
        methods.computeIfAbsent(owner, Overloads::byName).getOrDefault(name, List.of()).stream()
            .filter(method -> takes(method.getParameterTypes(), arguments))
            .collect(Collectors.toList());
    if (fitting.size() != 1) {
      throw new AssertionError("the case fits not one method " + name + ", but " + fitting);
    }
    return fitting.get(0);
  }

  static @Nullable Object[] convert(Method method, List<@Nullable Object> arguments) {
    Class<?>[] types = method.getParameterTypes();
    return IntStream.range(0, types.length)
        .mapToObj(i -> convert(types[i], arguments.get(i)))
        .toArray();
  }

  private static Map<String, List<Method>> byName(Class<?> owner) {
    return Arrays.stream(owner.getMethods()).collect(Collectors.groupingBy(Method::getName));
  }

  private static boolean takes(Class<?>[] types, List<@Nullable Object> arguments) {
    return types.length == arguments.size()
        && IntStream.range(0, types.length).allMatch(i -> fits(types[i], arguments.get(i)));
  }

  private static boolean fits(Class<?> type, @Nullable Object value) {
    if (value == null) {
      return !type.isPrimitive();
    } else if (value instanceof BigInteger) {
      return type == long.class || type == int.class;
    } else if (value instanceof List && type.isArray()) {
      return ((List<?>) value).stream().allMatch(item -> fits(type.getComponentType(), item));
    }
    return (type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type)
        .isInstance(value);
  }

  private static @Nullable Object convert(Class<?> type, @Nullable Object value) {
    if (value instanceof BigInteger && type == int.class) {
      return ((BigInteger) value).intValueExact();
    } else if (value instanceof BigInteger) {
      return ((BigInteger) value).longValueExact();
    } else if (value instanceof List && type.isArray()) {
      List<?> items = (List<?>) value;
      Object array = Array.newInstance(type.getComponentType(), items.size());
      for (int i = 0; i < items.size(); i++) {
        Array.set(array, i, convert(type.getComponentType(), items.get(i)));
      }
      return array;
    }
    return value;
  }
}
