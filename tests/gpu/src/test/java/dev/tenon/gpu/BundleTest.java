package dev.tenon.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
final class BundleTest {
  private static List<Path> files() throws IOException {
    try (Stream<Path> all = Files.walk(Packaged.path("bundle"))) {
      return all.filter(Files::isRegularFile).toList();
    }
  }

  @Test
  void itIsSmallAndNeedsNothingButGlibc() throws IOException {
    assertThat(files().stream().mapToLong(file -> file.toFile().length()).sum())
        .isLessThanOrEqualTo(55_000_000);
    Path home = Packaged.path("bundle");
    Outcome traced = Child.command(home.resolve("run"), "--version").env("LD_DEBUG", "libs").run();
    assertThat(traced.expectSuccess().err().lines().filter(line -> line.contains("calling init")))
        .anyMatch(line -> line.endsWith("libjvm.so"))
        .filteredOn(line -> !line.contains(home.toString()))
        .allMatch(
            line -> line.matches(".*/(ld-linux-x86-64|lib(c|m|dl|rt|pthread|nss_\\w+))\\.so.*"));
  }

  @Test
  void aCopyChecksAndMeasuresWithNoPathAndNoNetwork(@TempDir Path folder) throws IOException {
    Path copy = folder.resolve("a copy");
    Child.command("cp", "-R", Packaged.path("bundle"), copy).run().expectSuccess();
    CublasTest.install(folder);
    Outcome outcome =
        Doubles.posing(Child.command(copy.resolve("run")), "gpus=90 multiprocessors=5", folder)
            .under(Tools.program("unshare"), "--user", "--map-root-user", "--net")
            .env("PATH", "/nonexistent")
            .unsetEnv("JAVA_HOME")
            .run();
    assertThat(outcome.expectSuccess().out())
        .containsPattern("matmul +cuBLAS")
        .containsPattern("cases, 0 wrong, on (\\d+) of \\1 kernels")
        .containsPattern("add +[0-9.]+ GB/s .* of copy \\(target 85%")
        .containsPattern("sum +[0-9.]+ GB/s .* of copy \\(target 85%")
        .containsPattern("softmax +[0-9.]+ GB/s")
        .containsPattern("gemm +[0-9.]+ GFLOP/s .* of cuBLAS \\(target 70%")
        .containsPattern("oneRow +[0-9.]+ GB/s .* of copy \\(target 85%")
        .containsPattern("gemmHalf +[0-9.]+ GFLOP/s .* of cuBLASHalf \\(target 50%")
        .containsPattern("(?s)shapes .*attentionCache .*launch .*attention .*large .*paste all")
        .endsWith("```\n");

    // PyTorch has no GPU here, so it is timed on the CPU.
    Outcome compared =
        Child.command(Tools.provision("python-torch"), copy.resolve("compare.py"), "cpu")
            .input(outcome.out())
            .run();
    assertThat(compared.expectSuccess().out()).contains("beside PyTorch").hasLineCount(16);
  }
}
