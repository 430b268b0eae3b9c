package dev.tenon.explain;

import static dev.tenon.explain.Explain.onlyError;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Finding;
import dev.tenon.Report;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * From the field: ONNX Runtime's CUDA provider on a Windows without CUDA, or with CUDA off PATH.
 *
 * <p>The provider is real, and Windows is Wine. NVIDIA's DLLs are stand-ins that export what the
 * provider imports. So is the library that is loaded after {@code preload}: the provider's own
 * initialisers need ONNX Runtime to be running.
 */
@Tag("full")
class OnnxProviderTest {
  private static final List<String> DLLS =
      List.of(
          "cublas64_11.dll",
          "cublasLt64_11.dll",
          "cudnn64_8.dll",
          "cufft64_10.dll",
          "cudart64_110.dll");
  private static final List<String> TITLES =
      List.of(
          "cuBLAS 11 (cublas64_11.dll)",
          "cuBLASLt 11 (cublasLt64_11.dll)",
          "cuDNN 8 (cudnn64_8.dll)",
          "cuFFT 10 (cufft64_10.dll)",
          "11.0 (cudart64_110.dll)");

  private final Path provider = RealFiles.onnxProvider();
  @TempDir Path folder;

  private List<String> loadOnWindows(Child java, Object... arguments) {
    return Explain.load(java, List.of(Packaged.nativeJar("windows-x86_64")), arguments);
  }

  /** ONNX Runtime has loaded the provider's sibling by the time that it loads the provider. */
  private Child windowsJava() {
    return Tools.windowsJava().env("WINEPATH", Tools.windowsPath(provider.getParent()));
  }

  @Test
  void fromLinuxEveryMissingDllIsNamedWithItsProductAndVersion() {
    Report report = Explain.report(provider);
    assertThat(onlyError(report, "DEPENDENCY_MISSING").summary())
        .contains("needs 5 libraries")
        .contains(TITLES);
    assertThat(report.find("NOT_JUDGED").orElseThrow().toString()).contains("Visual C++ runtime");
  }

  @Test
  void onWindowsEveryMissingDllIsNamedWithItsProductAndVersion() {
    Finding finding =
        onlyError(loadOnWindows(windowsJava(), provider).get(0), "DEPENDENCY_MISSING");
    assertThat(finding.summary())
        .contains("needs 5 libraries that were not found")
        .contains(TITLES);
    assertThat(finding.evidence()).contains("system: Can't find dependent libraries");
  }

  @Test
  void offPathTheReportSaysWhereTheyAreAndPreloadMendsIt() throws IOException {
    Path bin = folder.resolve("CUDA/v11.8/bin");
    List<Path> installed = new ArrayList<>();
    StringBuilder user = new StringBuilder();
    for (String name : DLLS) {
      List<String> functions = RealFiles.imports(provider, name);
      installed.add(StandIns.dll(bin.resolve(name), functions));
      user.append(
          "int %1$s(void); int use_%1$s(void) { return %1$s(); }\n".formatted(functions.get(0)));
    }
    for (String part :
        "ops_infer ops_train cnn_infer cnn_train adv_infer adv_train".split(" ", -1)) {
      StandIns.dll(bin.resolve("cudnn_" + part + "64_8.dll"), List.of("part"));
    }
    String root = Tools.windowsPath(bin.getParent());

    String json = loadOnWindows(windowsJava().env("CUDA_PATH", root), provider).get(0);
    Finding finding = onlyError(json, "DEPENDENCY_MISSING");
    assertThat(finding.summary())
        .contains("are in " + Tools.windowsPath(bin) + ", where the loader does not look")
        .contains(TITLES);
    assertThat(finding.fixes().get(0)).contains("Cuda.preload");
    assertThat(Explain.errors(Explain.report(provider, "--path", bin))).isEmpty();

    Path jni = StandIns.dll(folder.resolve("app/jni.dll"), user.toString(), installed.toArray());
    List<String> attempts = loadOnWindows(windowsJava().env("CUDA_PATH", root), jni, "preload");
    assertThat(onlyError(attempts.get(0), "DEPENDENCY_MISSING").summary()).contains(TITLES);
    assertThat(attempts.get(1)).isEqualTo("loaded");
  }
}
