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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The committed PTX and the driver calls, against NVIDIA's real compilers and libraries. */
final class RealFilesTest {
  private static final Path CRATE = Packaged.root().resolve("native/cuda");

  private static Child script(String name) {
    Doubles.assumeLinux();
    Tools.program("micromamba");
    return Tools.python()
        .env("PYTHONPATH", Packaged.root().resolve("gradle/tools"))
        .args(Packaged.root().resolve("tests/gpu/src/test/python").resolve(name));
  }

  @Test
  void thePtxIsNotStale() {
    Tools.python().args(CRATE.resolve("kernels/compile.py"), "stale").run().expectSuccess();
  }

  @Test
  @Tag("full")
  void thePtxIsWhatTheSourcesCompileTo() {
    Doubles.nvrtc("11.8");
    Tools.python().args(CRATE.resolve("kernels/compile.py"), "verify").run().expectSuccess();
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({"470, sm_50, sm_86", "595, sm_75, sm_120"})
  void theRealCompilerTakesEveryKernelAndSpillsNoRegister(String driver, String old, String recent)
      throws IOException {
    List<Path> modules;
    try (Stream<Path> files = Files.list(CRATE.resolve("ptx"))) {
      modules = files.filter(file -> file.toString().endsWith(".ptx")).toList();
    }
    Outcome outcome = script("real_jit.py").args(driver).args(modules.toArray()).run();
    List<String> lines = outcome.expectSuccess().out().lines().toList();
    for (String architecture : List.of(old, recent)) {
      assertThat(lines.stream().filter(l -> l.startsWith(architecture + " ")).count())
          .isEqualTo(kernelsFor(architecture, modules));
    }
    assertThat(lines.stream().filter(line -> !line.endsWith(" 0"))).as("spills").isEmpty();
    assertThat(lines.stream().filter(line -> line.contains(" wmma_")))
        .as("tensor-core instructions")
        .hasSizeGreaterThan(12)
        .noneMatch(line -> line.endsWith(" 0 0"));
  }

  private static long kernelsFor(String architecture, List<Path> modules) throws IOException {
    long kernels = 0;
    for (Path module : modules) {
      List<String> lines = Files.readAllLines(module);
      String target = lines.stream().filter(l -> l.startsWith(".target")).findFirst().orElseThrow();
      if (number(target) <= number(architecture)) {
        kernels += lines.stream().filter(l -> l.contains(".entry")).count();
      }
    }
    return kernels;
  }

  private static int number(String architecture) {
    return Integer.parseInt(architecture.replaceAll("\\D", ""));
  }

  @Test
  @Tag("full")
  void driver470HasEveryFunctionThatIsCalled() throws IOException {
    Path folder =
        Path.of(script("real_drivers.py").args("470").run().expectSuccess().out().strip());
    Outcome symbols =
        Child.command(Tools.program("nm"), "-D", "--defined-only", "--format=just-symbols")
            .args(folder.resolve("libcuda.so.1"))
            .run();
    List<String> called =
        Pattern.compile("\\bcu(?!BLAS)[A-Z]\\w+")
            .matcher(Files.readString(CRATE.resolve("src/driver.rs")))
            .results()
            .map(match -> match.group())
            .toList();
    assertThat(called).contains("cuLaunchKernel", "cuGetErrorString");
    assertThat(called).isSubsetOf(symbols.expectSuccess().out().lines().toList());
  }
}
