package dev.tenon.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.oracle.Replay;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The differential suite that judges the CPU, with its inputs on the double. */
@Tag("full")
final class NumPyTest {
  @TempDir Path folder;

  /** Without the pool, the double knows the exact size of each tensor and what is unwritten. */
  private Outcome replay(String cases, String... options) throws IOException {
    Outcome outcome =
        Doubles.posing(Child.java(), "", folder)
            .env("TENON_CUDA_POOL", "off")
            .args("-cp", System.getProperty("java.class.path"), Replay.class.getName())
            .args(Packaged.path(cases + "Cases"), "--device", "cuda")
            .args((Object[]) options)
            .run()
            .expectSuccess();
    assertThat(outcome.err()).doesNotContain("double caught", "invalid value");
    return outcome;
  }

  @Test
  void everyCaseAgrees() throws IOException {
    try (Stream<String> cases = Files.lines(Packaged.path("numpyCases").resolve("cases.tsv"))) {
      assertThat(replay("numpy").out())
          .startsWith(cases.count() + " cases agree and 0 differ, on cuda:0");
    }
  }

  @Test
  void everyGradientAgreesWithPyTorch() throws IOException {
    try (Stream<String> cases = Files.lines(Packaged.path("gradientsCases").resolve("cases.tsv"))) {
      long count = cases.filter(line -> line.startsWith("first ")).count();
      assertThat(replay("gradients", "--ops", "first .*").out())
          .startsWith(count + " cases agree and 0 differ, on cuda:0");
    }
  }

  @Test
  void theProductsAgreeThroughCublasToo() throws IOException {
    CublasTest.install(folder);
    Outcome outcome =
        replay("numpy", "--ops", "matmul|linear|einsum|tensordot|vecdot|attention|conv[12]d");
    assertThat(outcome.err()).contains("cuBLAS double: float", "cuBLAS double: double");
  }
}
