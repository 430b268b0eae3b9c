package dev.tenon.oracle;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Fft;
import dev.tenon.Linalg;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each op from tensors to tensors has a rule that a case proves, or the docs say it has none. */
class GradientsTest {
  @TempDir Path record;

  @Test
  void everyRuleAgreesWithFiniteDifferences() throws IOException {
    // A difference can't see a gradient that is stopped. It checks the
    // second order too, which for an eigenvalue needs the gradient of an eigenvector.
    assertCovered("differences", Set.of("stopGradient", "eig", "eigvals"));
  }

  @Test
  @Tag("full")
  void everyRuleAgreesWithPyTorchToTheSecondOrder() throws IOException {
    assertCovered("gradients", Set.of());
  }

  private void assertCovered(String cases, Set<String> exempt) throws IOException {
    Set<String> covered =
        Replayed.in(Child.java(), Packaged.nativeJar(), cases, record).covered().stream()
            .map(method -> method.replaceFirst(".*\\.(\\w+)\\(.*", "$1"))
            .collect(toSet());
    Set<String> wanted =
        Stream.of(Tensor.class, Nn.class, Linalg.class, Fft.class)
            .flatMap(type -> Stream.of(type.getDeclaredMethods()))
            .filter(GradientsTest::isOfTensors)
            .map(Method::getName)
            // MutableTensorTest shows that this refuses a traced tensor.
            .filter(name -> !name.equals("mutableCopy"))
            // Its rows come from get.
            .filter(name -> !name.equals("iterator"))
            .filter(name -> !exempt.contains(name))
            .collect(toSet());
    Set<String> constant = declaredConstant();
    assertThat(wanted).as("ops that the docs name").containsAll(constant);
    wanted.removeAll(covered);
    assertThat(wanted).as("ops without a case of their gradient").isEqualTo(constant);
  }

  private static boolean isOfTensors(Method method) {
    boolean takes =
        !Modifier.isStatic(method.getModifiers())
            || Stream.of(method.getGenericParameterTypes())
                .anyMatch(type -> type.getTypeName().contains(Tensor.class.getName()));
    boolean gives =
        AutoCloseable.class.isAssignableFrom(method.getReturnType())
            || method.getGenericReturnType().getTypeName().contains(Tensor.class.getName());
    return Modifier.isPublic(method.getModifiers()) && takes && gives;
  }

  private static Set<String> declaredConstant() throws IOException {
    String page = Files.readString(Packaged.root().resolve("docs/gradients.md"));
    int start = page.indexOf("| gives a constant, because");
    String table = page.substring(start, page.indexOf("\n\n", start));
    return Pattern.compile("`(\\w+)`")
        .matcher(table)
        .results()
        .map(it -> it.group(1))
        .collect(toSet());
  }
}
