package dev.tenon.oracle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The NumPy cases at each SIMD level. */
@Tag("full")
class SimdLevelsTest {
  @TempDir Path record;

  @Test
  void baseline() throws IOException {
    replayAt("baseline");
  }

  @Test
  void avx2() throws IOException {
    Tools.require(hasFlags("avx2", "fma"), "this CPU has no AVX2");
    replayAt("avx2");
  }

  /** qemu can't emulate it, so this is the one test that may be skipped in CI. */
  @Test
  void avx512() throws IOException {
    assumeTrue(
        hasFlags("avx512f", "avx512bw", "avx512dq", "avx512vl"),
        "this CPU has no AVX-512, so those kernels did not run");
    replayAt("avx512");
  }

  @Test
  void neonUnderQemu() throws IOException {
    Path root = Tools.provision("aarch64-root");
    replay(
        Child.java(root.resolve("java")).under("qemu-aarch64", "-L", root),
        Packaged.nativeJar("linux-aarch64"));
  }

  private void replayAt(String level) throws IOException {
    replay(Child.java().env("TENON_TEST_SIMD", level), Packaged.nativeJar());
  }

  private void replay(Child jvm, Path nativeJar) throws IOException {
    long cases = Files.readAllLines(Packaged.path("numpyCases").resolve("cases.tsv")).size();
    assertThat(Replayed.in(jvm, nativeJar, "numpy", record).checksums().size()).isEqualTo(cases);
  }

  private static boolean hasFlags(String... flags) throws IOException {
    return List.of(Files.readString(Path.of("/proc/cpuinfo")).split("\\s+"))
        .containsAll(List.of(flags));
  }
}
