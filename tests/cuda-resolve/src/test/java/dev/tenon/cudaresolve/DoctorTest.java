package dev.tenon.cudaresolve;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import dev.tenon.Finding;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The report of doctor, and its survival. Every CUDA library here is a stand-in. */
class DoctorTest extends Machine {
  @BeforeEach
  void installDriver() throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("driver/libcuda.so.1"));
  }

  @Test
  void oneScreenTellsOfThreeToolkits() throws IOException {
    for (String version : List.of("13.0.0", "12.2.5", "11.11.3")) {
      cublas("cuda-" + version + "/lib64", version);
    }
    library("cuda-12.2.5/lib64/libnvrtc.so.12.2.140", "libnvrtc.so.12");
    environment.put("TENON_CUDA_PATH", list("cuda-13.0.0", "cuda-12.2.5", "cuda-11.11.3"));

    String screen = doctorCommand().run().expectSuccess().out();
    assertThat(screen.lines()).hasSizeLessThan(30);
    assertThat(screen.replaceAll("\\s+", " "))
        .containsSubsequence(
            "java ",
            "cache ",
            "nvidia-smi is the driver's ceiling, not an installed toolkit",
            "cuda:0 Stand-in GPU, sm_86, 24.0 GiB",
            "cuBLAS 13.0.0: passed over, too new for the driver",
            "NVRTC 12.2.140, cuBLAS 12.2.5: chosen",
            "cuBLAS 11.11.3: passed over",
            "chosen CUDA 12.2",
            "matmul cuBLAS 12.2.5");

    Diagnosis diagnosis = doctor();
    diagnosis.expect();
    assertThat(diagnosis.at("cuda.components.nvrtc.version")).isEqualTo("12.2.140");
    assertThat(diagnosis.at("cuda.components.cublas.path"))
        .isEqualTo(list("cuda-12.2.5/lib64/libcublas.so.12"));
    assertThat(diagnosis.at("cuda.components.cublas.route")).isEqualTo("tenon.cuda.path");
    assertThat(diagnosis.at("cuda.components.cudnn")).isNull();
    assertThat(diagnosis.at("cuda.installs.0.libraries.0.passedOver"))
        .isEqualTo("too new for the driver");
    assertThat(diagnosis.at("cuda.matmul")).isEqualTo("cublas");

    environment.put("TENON_CUDA_VERSION", "<12");
    assertThat(doctor().at("cuda.components.cublas.version")).isEqualTo("11.11.3");
  }

  @Test
  void requireTurnsEachAbsenceIntoAnError() {
    Diagnosis plain = doctor();
    plain.expect();
    assertThat(plain.at("cuda.matmul")).isEqualTo("tenon");
    Finding nvrtc =
        doctor("--require", "nvrtc,cuda", "--require=cudnn:9")
            .expect("error COMPONENT_MISSING", "error COMPONENT_MISSING");
    assertThat(nvrtc.fixes().get(0)).contains("pip install \"nvidia-cuda-nvrtc-cu12==12.2.*\"");
    assertThat(doctorCommand("--require", "cudn").run().expectStatus(2).err()).contains("\"cudn\"");
    doctorCommand("--timeout", "soon").run().expectStatus(2);
  }

  @Test
  void aToolkitThatTheMachineCannotRunSaysWhy() throws IOException {
    cublas("new", "13.0.0");
    environment.put("TENON_CUDA_PATH", list("new"));
    assertThat(doctor().expect("warning DRIVER_TOO_OLD").fixes().get(0)).contains("580.65");
    environment.put("TENON_CUDA_DRIVER", driver("pascal/libcuda.so.1", "CUDA=13000", "SM=61"));
    assertThat(doctor("--require", "cublas").expect("error GPU_UNSUPPORTED").fixes().get(0))
        .contains("nvidia-cublas-cu12");
  }

  @Test
  void aBadSettingIsAnErrorThatNamesIt() {
    environment.put("TENON_CUDA_VERSION", "latest");
    Diagnosis diagnosis = doctor("--require", "nvrtc");
    assertThat(diagnosis.expect("error SETTING_INVALID").summary()).contains("tenon.cuda.version");
    assertThat(diagnosis.at("cuda.gpus.0.sm")).isEqualTo("86");
  }

  @Test
  void aLibraryIsAskedForAVersionThatItsFilesDoNotTell() throws IOException {
    library("bare/libcublas.so.12", "libcublas.so.12", "PROPERTY=cublasGetProperty");
    environment.put("TENON_CUDA_PATH", list("bare"));
    assertThat(doctor().at("cuda.components.cublas.version")).isEqualTo("12.4.5");
  }

  @Test
  void aStaleNvJitLinkOnThePathIsReported() throws IOException {
    Path jitLink = library("new/libnvJitLink.so.12.4.127", "libnvJitLink.so.12");
    library("new/libcusparse.so.12.3.1.170", "libcusparse.so.12", jitLink);
    library("old/libnvJitLink.so.12.0.140", "libnvJitLink.so.12");
    environment.put("LD_LIBRARY_PATH", list("old"));
    environment.put("TENON_CUDA_PATH", list("old", "new"));
    assertThat(doctor().expect("warning MIXED_INSTALLS").summary())
        .isEqualTo(
            "nvJitLink 12.0.140 is first on the library path, but too old for cuSPARSE 12.3.1.170");
  }

  @Test
  void aDriverThatAbortsIsQuotedSafely() throws IOException {
    Path driver = driver("bad/libcuda.so.1", "ABORT");
    environment.put("TENON_CUDA_DRIVER", driver);
    assertThat(doctorCommand().run().expectStatus(1).out().replaceAll("\\s+", " "))
        .contains(driver + " ended the process with status 134", "last words")
        .doesNotContain("\u001b");
  }

  @Test
  void aDriverThatHangsIsEndedAndTheRestIsStillExamined() throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("bad/libcuda.so.1", "HANG"));
    Files.createDirectories(root.resolve("cut"));
    Files.createFile(root.resolve("cut/libcufft.so.11"));
    environment.put("TENON_CUDA_PATH", list("cut"));
    assertThat(doctor("--timeout", "1").expect("error UNKNOWN", "warning FILE_DAMAGED").summary())
        .contains("gave no answer in 1 s");
  }

  @Test
  void aLibraryThatCrashesLosesToTheNextAndLeavesNoLog() throws IOException {
    Path bad = library("bad/libcudart.so.12.2.1", "libcudart.so.12", "CRASH");
    Path good = library("good/libcudart.so.12.1.1", "libcudart.so.12");
    environment.put("TENON_CUDA_PATH", list("bad", "good"));
    Diagnosis diagnosis = doctor("--require", "cudart");
    assertThat(diagnosis.expect("warning UNKNOWN").summary())
        .startsWith(bad + " ended the process");
    assertThat(diagnosis.at("cuda.components.cudart.path")).isEqualTo(good.toString());
    try (Stream<Path> files = Files.list(root)) {
      assertThat(files).noneMatch(file -> file.getFileName().toString().startsWith("hs_err"));
    }
  }

  @Test
  void itReportsInTheSameShapeWhenTenonsOwnLibraryCannotLoad() {
    Diagnosis whole = doctor();
    classPath.remove(Packaged.nativeJar());
    Diagnosis crippled = new Diagnosis(steps("doctor").get(0));
    crippled.expect("error NATIVE_JAR_MISSING");
    for (String object : List.of("cuda", "cuda.components")) {
      assertThat(keys(crippled.at(object))).isEqualTo(keys(whole.at(object)));
    }
  }

  private static Set<String> keys(String json) {
    return JsonParser.parseString(json).getAsJsonObject().keySet();
  }

  @Test
  void inAProgramItRespectsWhatIsLoadedAndLoadsNothing() throws IOException {
    cublas("first", "12.2.5");
    List<Path> second = cublas("second", "12.1.3");
    environment.put("TENON_CUDA_PATH", list("first", "second"));
    List<String> lines = steps("load|" + second.get(0), "doctor", "mapped|" + list("driver"));
    assertThat(new Diagnosis(lines.get(1)).at("cuda.components.cublas.version"))
        .isEqualTo("12.1.3");
    assertThat(lines.get(2)).isEqualTo("[]");
  }

  @Test
  void anExclusiveGpuIsNotCalledBusyWhenTheProgramItselfMayHoldIt() throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("held/libcuda.so.1", "MODE=3", "RETAIN=46"));
    List<String> lines = steps("doctor", "preload|cuda", "doctor");
    new Diagnosis(lines.get(0)).expect("warning DEVICE_BUSY");
    new Diagnosis(lines.get(2)).expect();
  }

  @Test
  void theProbeStartsEvenIfTenonsClassesAreInNoPlainJar() {
    Child java = here(Child.java()).classPath(Packaged.programs()).args(Nested.class.getName());
    Diagnosis diagnosis = Diagnosis.of(java.args(classPath.toArray()).run());
    assertThat(diagnosis.at("cuda.gpus.0.name")).isEqualTo("Stand-in GPU");
  }
}
