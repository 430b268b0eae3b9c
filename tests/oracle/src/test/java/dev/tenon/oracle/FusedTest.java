package dev.tenon.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The oracle's cases again, within fused functions. */
class FusedTest {
  @TempDir Path record;

  @Test
  void everyOpAgreesWithNumPy() throws IOException {
    assertThat(fused("numpy").checksums()).hasSizeGreaterThan(60_000);
  }

  @Test
  @Tag("full")
  void gradientsAgreeWithPyTorchWithinAFusedFunctionAndAroundOne() throws IOException {
    assertThat(fused("gradients").checksums()).hasSizeGreaterThan(3000);
  }

  private Replayed fused(String cases) throws IOException {
    return Replayed.in(Child.java(), Packaged.nativeJar(), cases, record, "--fused", "true");
  }
}
