package dev.tenon.cudaresolve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Finding;
import dev.tenon.Report;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** NVIDIA's and JavaCPP's real files, from the tools cache. Each test says what is a stand-in. */
@Tag("full")
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class RealFilesTest extends Machine {
  private static final String NVRTC_11 = "nvidia-cuda-nvrtc-cu11==11.8.89";
  private static final String NVRTC_12 = "nvidia-cuda-nvrtc-cu12==12.4.127";

  static Path realDriver() {
    return Tools.provision("conda", "--no-deps", "cuda-compat-impl=595.45.04")
        .resolve("cuda-compat");
  }

  static Path realStubs() {
    return Tools.provision("conda", "--no-deps", "cuda-driver-dev_linux-64=13.2.75")
        .resolve("targets/x86_64-linux/lib/stubs");
  }

  private static Path wheel(String requirement) {
    return Tools.provision("wheel", requirement);
  }

  @Test
  void theRealDriverHasNoDeviceHereAndTheRealStubNeverHidesIt() throws IOException {
    requireNoDriver();
    // Outside its folder, only its answer gives the stub away.
    Files.copy(realStubs().resolve("libcuda.so"), root.resolve("libcuda.so.1"));
    environment.put("LD_LIBRARY_PATH", root);
    doctor().expect("warning DRIVER_STUB");

    environment.put("LD_LIBRARY_PATH", list(realStubs(), root, realDriver()));
    Diagnosis diagnosis = doctor();
    diagnosis.expect("warning DRIVER_STUB", "warning DRIVER_STUB", "info NO_DEVICE");
    assertThat(diagnosis.at("cuda.driver.version")).isEqualTo("595.45.04");
    assertThat(diagnosis.at("cuda.driver.cuda")).isEqualTo("13.2");
  }

  /** The driver and toolkit 11.1 are stand-ins; the newer NVRTC is real. */
  @Test
  void driver455WithANewerNvrtcFirstOnThePath() throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("driver/libcuda.so.455.23.05", "CUDA=11010"));
    library("driver/libnvidia-ptxjitcompiler.so.455.23.05", "libnvidia-ptxjitcompiler.so.1");
    Path agreeing = library("cuda-11.1/lib64/libnvrtc.so.11.1.105", "libnvrtc.so.11.1");
    Path newer = wheel(NVRTC_11).resolve("nvidia/cuda_nvrtc/lib/libnvrtc.so.11.2");
    environment.put("CUDA_HOME", list("cuda-11.1"));
    environment.put("LD_LIBRARY_PATH", list(newer.getParent(), agreeing.getParent()));
    environment.remove("TENON_CUDA_PATH");

    Diagnosis diagnosis = doctor();
    assertThat(diagnosis.at("cuda.components.nvrtc.path")).isEqualTo(agreeing.toString());
    Finding finding = Report.fromJson(diagnosis.json()).find("PTX_TOO_NEW").orElseThrow();
    assertThat(finding.summary())
        .isEqualTo(
            "NVRTC 11.8.89 (%s) writes PTX 7.8, but driver 455.23.05 (CUDA 11.1) reads PTX up to"
                + " 7.1",
            newer);
    assertThat(finding.toString()).contains("nvcc", "driver 520.61 or later");
  }

  @Test
  void aLoneNvrtcTellsItsVersionAndMissesItsBuiltins() throws IOException {
    Path folder = wheel(NVRTC_12).resolve("nvidia/cuda_nvrtc/lib");
    Path lone = Files.createDirectory(root.resolve("lone"));
    Files.createSymbolicLink(lone.resolve("libnvrtc.so.12"), folder.resolve("libnvrtc.so.12"));
    environment.put("TENON_CUDA_DRIVER", driver("libcuda.so.1", "CUDA=12040"));
    environment.put("TENON_CUDA_PATH", lone);
    Diagnosis diagnosis = doctor("--require", "nvrtc");
    assertThat(diagnosis.expect("error COMPANION_MISSING").summary())
        .contains("libnvrtc-builtins.so.12.4");
    assertThat(diagnosis.at("cuda.installs.0.libraries.0.version")).isEqualTo("12.4.127");
  }

  /** cuSPARSE is a stand-in that imports the symbol that the real 12.3.1.170 does. */
  @Test
  void cusparseGetsAnNvJitLinkThatIsNewEnough() throws IOException {
    Path older = wheel("nvidia-nvjitlink-cu12==12.0.140");
    Path newer = wheel("nvidia-nvjitlink-cu12==12.4.127");
    String jitLink = "nvidia/nvjitlink/lib/libnvJitLink.so.12";
    Path cusparse =
        library(
            "cuda/libcusparse.so.12.3.1.170",
            "libcusparse.so.12",
            "CALLS=__nvJitLinkComplete_12_4",
            newer.resolve(jitLink));
    environment.put("TENON_CUDA_DRIVER", driver("libcuda.so.1"));
    environment.put("LD_LIBRARY_PATH", older.resolve(jitLink).getParent());
    environment.put("TENON_CUDA_PATH", list(older, "cuda"));

    List<String> lines =
        steps(
            "preload|cusparse",
            "set|tenon.cuda.path|" + list(older, "cuda", newer),
            "preload|cusparse");
    assertThat(new Diagnosis(lines.get(0)).expect("error MIXED_INSTALLS").summary())
        .isEqualTo(
            "cuSPARSE 12.3.1.170 needs nvJitLink 12.4 or later, but found nvJitLink 12.0.140");
    assertThat(lines.get(2)).isEqualTo(List.of(newer.resolve(jitLink), cusparse).toString());
  }

  /** Nothing here is a stand-in. */
  @Test
  void javaCppCompilesAKernelAfterPreload() {
    classPath.addAll(Packaged.paths("javacpp"));
    environment.put("TENON_CUDA_DRIVER", realDriver());
    environment.put(
        "TENON_CUDA_PATH",
        list(wheel(NVRTC_12), wheel(NVRTC_11), wheel("nvidia-cuda-runtime-cu11==11.8.89")));
    String cache = "set|org.bytedeco.javacpp.cachedir|" + list("javacpp");

    requireNoDriver();
    assertThat(steps(cache, "javacpp").get(1)).contains("UnsatisfiedLinkError");
    assertThat(steps(cache, "preload|cuda,cudart,nvrtc|11", "javacpp").get(2)).isEqualTo("0");
  }

  /** Under Wine, with NVIDIA's real DLLs and a stand-in driver. */
  @Test
  void windowsWheelsAreFoundPreloadedAndExamined() throws IOException {
    Path driver = root.resolve("nvcuda.dll");
    Child.command(
            "x86_64-w64-mingw32-gcc", "-shared", "-DCUDA=12040", "-o", driver, source("driver.c"))
        .run()
        .expectSuccess();
    Path site =
        Tools.provision(
            "wheel", "--platform", "win_amd64", "nvidia-cuda-runtime-cu12==12.4.127", NVRTC_12);
    Child java =
        Tools.windowsJava()
            .env("PYTHONPATH", site)
            .env("WINEPATH", root)
            .classPath(
                Packaged.coreJar(), Packaged.nativeJar("windows-x86_64"), Packaged.programs());
    List<String> lines =
        java.args(Steps.class.getName(), "preload|nvrtc,cudart|12.4", "doctor", "gpu")
            .run()
            .expectSuccess()
            .out()
            .lines()
            .toList();
    assertThat(lines.get(0))
        .containsSubsequence("cudart64_12.dll", "nvrtc-builtins64_124.dll", "nvrtc64_120_0.dll");
    Diagnosis diagnosis = new Diagnosis(lines.get(1));
    assertThat(diagnosis.at("cuda.components.nvrtc.version")).isEqualTo("12.4.127");
    diagnosis.expect();
    assertThat(diagnosis.at("cuda.gpus.0.name")).isEqualTo("Stand-in GPU");
    assertThat(diagnosis.at("cuda.components.nvrtc.route")).isEqualTo("already loaded");
    // The backend gets as far as asking the stand-in for a function that it doesn't have.
    assertThat(new Diagnosis(lines.get(2)).expect("error SYMBOL_MISSING").summary())
        .contains("nvcuda.dll lacks cuCtxPushCurrent_v2");
  }
}
