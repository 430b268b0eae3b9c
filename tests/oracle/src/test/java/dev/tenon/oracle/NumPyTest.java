package dev.tenon.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Fft;
import dev.tenon.Linalg;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every op against NumPy, at this CPU's best SIMD level. */
class NumPyTest {
  /** These compute nothing that NumPy could judge. */
  private static final Set<String> NO_OPS =
      Set.of("close", "isClosed", "device", "seeded", "on", "iterator");

  /** Each only passes its arguments on to an op that has a case. ExploringTest checks them. */
  private static final String SHORTHANDS =
      ".*\\.((of|zeros|ones|uniform|normal)\\([\\w.]+\\[]\\)|(eye|get)\\(long(,long)?\\)"
          + "|toString\\(dev.tenon.PrintOptions\\)|TensorRandom.toString\\(\\))";

  private static Replayed onTwoThreads;

  @BeforeAll
  static void replay(@TempDir Path record) throws IOException {
    onTwoThreads = replay(Child.java().args("-Xcheck:jni"), 2, record);
  }

  private static Replayed replay(Child jvm, int threads, Path record) throws IOException {
    jvm.property("tenon.threads", threads);
    return Replayed.in(jvm, Packaged.nativeJar(), "numpy", record);
  }

  @Test
  void everyPublicOpHasACaseThatAgrees() {
    Set<String> covered = new HashSet<>(onTwoThreads.covered());
    Stream<String> ops =
        Stream.of(Tensor.class, Nn.class, Linalg.class, Fft.class, TensorRandom.class)
            .flatMap(type -> Stream.of(type.getDeclaredMethods()))
            .filter(method -> Modifier.isPublic(method.getModifiers()))
            .filter(method -> !NO_OPS.contains(method.getName()))
            .map(Method::toString)
            .filter(op -> !op.matches(SHORTHANDS));
    assertThat(ops.filter(op -> !covered.contains(op)).sorted()).as("ops without a case").isEmpty();
  }

  @ParameterizedTest(name = "{0} threads")
  @ValueSource(ints = {1, 5})
  void noBitDependsOnTheThreadCount(int threads, @TempDir Path record) throws IOException {
    var wanted = onTwoThreads.checksums();
    var found = replay(Child.java(), threads, record).checksums();
    assertThat(found.size()).isEqualTo(wanted.size());
    IntStream places = IntStream.range(0, wanted.size());
    assertThat(places.filter(i -> !found.get(i).equals(wanted.get(i))).mapToObj(found::get))
        .isEmpty();
  }
}
