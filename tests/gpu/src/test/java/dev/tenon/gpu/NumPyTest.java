package dev.tenon.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.oracle.Replay;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The differential suite that judges the CPU, with its inputs on the double. */
@Tag("full")
final class NumPyTest {
  private static final List<Integer> GPUS = List.of(52, 75, 120);

  @TempDir Path folder;

  /** Without the pool, the double knows the exact size of each tensor and what is unwritten. */
  private Outcome replay(int sm, String cases, String... options) throws IOException {
    Outcome outcome =
        Doubles.posing(Child.java(), "gpus=" + sm, folder)
            .env("TENON_CUDA_POOL", "off")
            .args("-cp", System.getProperty("java.class.path"), Replay.class.getName())
            .args(Packaged.path(cases + "Cases"), "--device", "cuda")
            .args((Object[]) options)
            .run()
            .expectSuccess();
    assertThat(outcome.err()).doesNotContain("double caught", "invalid value", "will not use");
    return outcome;
  }

  /** Each GPU takes every third case of each op. */
  private void assertAllAgree(String cases, String ops) throws IOException {
    long agreed = 0;
    for (int part = 0; part < GPUS.size(); part++) {
      String out =
          replay(GPUS.get(part), cases, "--ops", ops, "--every", "3", "--from", "" + part).out();
      assertThat(out).contains(" cases agree and 0 differ, on cuda:0");
      agreed += Long.parseLong(out.substring(0, out.indexOf(' ')));
    }
    try (Stream<String> all = Files.lines(Packaged.path(cases + "Cases").resolve("cases.tsv"))) {
      assertThat(all.filter(line -> line.substring(0, line.indexOf('\t')).matches(ops)).count())
          .isEqualTo(agreed);
    }
  }

  @Test
  void everyCaseAgrees() throws IOException {
    assertAllAgree("numpy", ".*");
  }

  @Test
  void everyGradientAgreesWithPyTorch() throws IOException {
    assertAllAgree("gradients", ".*");
  }

  @Test
  void fusedFunctionsAgree() throws IOException {
    for (String cases : List.of("numpy", "gradients")) {
      assertThat(replay(75, cases, "--fused", "true", "--every", "20", "--max-size", "5000").out())
          .contains(" cases agree and 0 differ, on cuda:0");
    }
  }

  @Test
  void theProductsAgreeThroughCublasToo() throws IOException {
    CublasTest.install(folder);
    Outcome outcome =
        replay(
            90, "numpy", "--ops", "matmul(As)?|linear|einsum|tensordot|vecdot|attention|conv[12]d");
    assertThat(outcome.err())
        .contains(
            "cuBLAS double: float",
            "cuBLAS double: double",
            "cuBLAS double: half",
            "cuBLAS double: bfloat");
  }
}
