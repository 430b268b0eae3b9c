package dev.tenon.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.DType;
import dev.tenon.Fft;
import dev.tenon.Linalg;
import dev.tenon.Tensor;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the API to the array API standard, whose names come from its own strict implementation. */
class StandardTest {
  private static final String LIST =
      """
      import inspect, array_api_strict as xp
      print("version", xp.__array_api_version__)
      for space, module in [("core", xp), ("linalg", xp.linalg), ("fft", xp.fft)]:
          for name in module.__all__:
              value = getattr(module, name)
              if inspect.isfunction(value) and "array_api_strict" not in name and name[0] != "_":
                  print(space, name)
      for name in xp.__array_namespace_info__().dtypes(): print("dtype", name)
      """;
  private static final Map<String, List<Class<?>>> OWNERS =
      Map.of(
          "core", List.of(Tensor.class, DType.class),
          "linalg", List.of(Linalg.class, Tensor.class),
          "fft", List.of(Fft.class));

  @Test
  void onlyDlpackIsLeftOut() throws IOException {
    List<String> lines =
        Tools.python().args("-c", LIST).run().expectSuccess().out().lines().toList();
    assertThat(lines).hasSizeGreaterThan(180).startsWith("version 2025.12");

    // That implementation has these two, but leaves them out of its list.
    Stream<String> wanted =
        Stream.concat(lines.stream(), Stream.of("linalg eig", "linalg eigvals"));
    assertThat(wanted.skip(1).filter(line -> !has(line.split(" ", 2)[0], line.split(" ", 2)[1])))
        .containsExactly("core from_dlpack");
  }

  private static boolean has(String space, String name) {
    if (space.equals("dtype")) {
      return Stream.of(DType.values()).anyMatch(dtype -> dtype.toString().equals(name));
    }
    String method =
        Pattern.compile("_(.)")
            .matcher(name.equals("asarray") ? "of" : name)
            .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT));
    return OWNERS.get(space).stream()
        .flatMap(owner -> Stream.of(owner.getMethods()))
        .map(Method::getName)
        .anyMatch(method::equals);
  }
}
