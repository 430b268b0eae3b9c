package dev.tenon.runtime;

import static dev.tenon.runtime.Programs.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tenon.DType;
import dev.tenon.Linalg;
import dev.tenon.Tensor;
import dev.tenon.TensorMemoryException;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What would abort a native library that took no care, or make it answer wrongly in silence. */
class HazardsTest {
  @Test
  void opsFromANearlyFullStack() {
    assertThat(run(Child.java().args("-Xss512k"), FullStack.class)).containsExactly("survived 14");
  }

  @Test
  void opsOnAFullHeap() {
    assertThat(run(Child.java().args("-Xmx8m", "-XX:-UseTLAB"), FullHeap.class))
        .containsExactly("survived 5");
  }

  /** There the JVM keeps less stack in reserve for native code. */
  @Test
  @Tag("full")
  void opsFromANearlyFullStackOnWindows() {
    Child jvm =
        Tools.windowsJava()
            .classPath(
                Packaged.coreJar(), Packaged.nativeJar("windows-x86_64"), Packaged.programs());
    assertThat(jvm.args(FullStack.class.getName()).run().expectSuccess().out())
        .isEqualTo("survived 14\n");
  }

  @Test
  void aViewThatIsTooLargeToWorkOn() {
    Tensor square = Tensor.ones(DType.FLOAT32, 1).broadcastTo(1 << 22, 1 << 22);
    Tensor vector = Tensor.ones(DType.FLOAT32, 1).broadcastTo(1L << 44);
    List<Supplier<?>> ops =
        List.of(
            vector::copy,
            vector::sort,
            vector::argsort,
            vector::uniqueAll,
            () -> vector.cumulativeSum(0),
            () -> vector.unstack(0),
            () -> vector.split(1L << 44, 0),
            () -> vector.repeat(2, 0),
            () -> square.matmul(square),
            () -> Linalg.svdvals(square),
            () -> Linalg.det(square));
    for (Supplier<?> op : ops) {
      assertThatThrownBy(op::get, "op %d", ops.indexOf(op))
          .isInstanceOfAny(TensorMemoryException.class, IllegalArgumentException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {1e-25, 1e18})
  void singularValuesOfTinyAndHugeEntries(double scale) {
    Tensor a = Tensor.of(new float[] {3, 0, 4, 5}, 2, 2).multiply(scale);
    assertThat(Linalg.svdvals(a).getDouble(0))
        .isCloseTo(Math.sqrt(45) * scale, withinPercentage(1e-4));
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY})
  void decompositionsOfWhatIsNotFinite(double value) {
    Tensor a = Tensor.full(DType.FLOAT64, new long[] {3, 3}, value);
    assertThatIllegalArgumentException().isThrownBy(() -> Linalg.svd(a));
    assertThatIllegalArgumentException().isThrownBy(() -> Linalg.eigh(a));
  }
}
