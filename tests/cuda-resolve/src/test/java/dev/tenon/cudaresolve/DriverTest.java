package dev.tenon.cudaresolve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of each answer that a driver can give. Every driver here is a stand-in. */
class DriverTest extends Machine {
  @ParameterizedTest
  @CsvSource({
    "INIT=100,          info,    NO_DEVICE,        finds no GPU",
    "INIT=802,          error,   DRIVER_NOT_READY, Fabric Manager",
    "INIT=803,          error,   DRIVER_MISMATCH,  kernel module",
    "INIT=804,          error,   DRIVER_MISMATCH,  forward-compatibility",
    "INIT=12345,        error,   UNKNOWN,          cuInit returned 12345",
    "RETAIN=46 MODE=3,  warning, DEVICE_BUSY,      another process holds it",
    "CUDA=11010,        warning, DRIVER_TOO_OLD,   driver 470",
    "SM=35,             warning, GPU_UNSUPPORTED,  sm_35",
    "VERSION_RESULT=34, error,   DRIVER_STUB,      stub",
  })
  void eachAnswerHasItsFinding(String macros, String severity, String code, String words)
      throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("libcuda.so.1", macros.split(" ")));
    assertThat(doctor().expect(severity + " " + code).summary()).contains(words);
    doctor("--require", "cuda").expect("error " + code);
  }

  @Test
  void anAbsentDriverIsAnErrorOnlyIfRequired() {
    requireNoDriver();
    Diagnosis plain = doctor();
    plain.expect("info DRIVER_MISSING");
    assertThat(plain.at("cuda.driver")).isNull();
    doctor("--require", "cuda").expect("error DRIVER_MISSING");
  }

  @Test
  void aSettingThatNamesNoDriverIsAnError() throws IOException {
    environment.put("LD_LIBRARY_PATH", driver("good/libcuda.so.1").getParent());
    environment.put("TENON_CUDA_DRIVER", "typo.so");
    assertThat(doctor().expect("error DRIVER_MISSING").summary())
        .contains("tenon.cuda.driver", list("typo.so"));

    environment.put("TENON_CUDA_DRIVER", library("libz.so.1", "libz.so.1"));
    doctor().expect("error SYMBOL_MISSING");

    Path cut = driver("cut/libcuda.so.1");
    Files.write(cut, Arrays.copyOf(Files.readAllBytes(cut), 5000));
    environment.put("TENON_CUDA_DRIVER", cut);
    doctor().expect("error FILE_DAMAGED");
  }

  @Test
  void hiddenGpusAreToldFromAbsentOnes() throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("libcuda.so.1", "INIT=100"));
    environment.put("CUDA_VISIBLE_DEVICES", "");
    assertThat(doctor().expect("info DEVICE_HIDDEN").summary()).contains("CUDA_VISIBLE_DEVICES");
  }

  @Test
  void aDriverWithoutItsPtxCompilerIsNamed() throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("libcuda.so.535.54.03"));
    assertThat(doctor("--require", "cuda").expect("error COMPANION_MISSING").summary())
        .contains("libnvidia-ptxjitcompiler.so.535.54.03");
    library("libnvidia-ptxjitcompiler.so.535.54.03", "libnvidia-ptxjitcompiler.so.1");
    doctor("--require", "cuda").expect();
  }

  @Test
  void aStubAndARefusedCompatibilityDriverArePassedOver() throws IOException {
    driver("linking/libcuda.so", "VERSION_RESULT=34");
    driver("compat/libcuda.so.1", "CUDA=12080", "INIT=804");
    Path hosts = driver("host/libcuda.so.1");
    environment.put("LD_LIBRARY_PATH", list("linking", "compat", "host"));
    Diagnosis diagnosis = doctor("--require", "cuda");
    diagnosis.expect("warning DRIVER_STUB", "warning DRIVER_MISMATCH");
    assertThat(diagnosis.at("cuda.driver.path")).isEqualTo(hosts.toString());
    assertThat(diagnosis.at("cuda.driver.cuda")).isEqualTo("12.2");
  }

  @Test
  void theWorkingDirectoryIsNeverSearched() throws IOException {
    requireNoDriver();
    driver("libcuda.so.1", "ABORT");
    environment.put("LD_LIBRARY_PATH", ".::");
    doctor().expect("info DRIVER_MISSING");
  }

  @Test
  @Tag("full")
  void aLinuxDriverDoesNotHideWsls() throws IOException {
    requireNoDriver();
    driver("overlay/wsl/lib/libcuda.so.1");
    Path linux = driver("linux/libcuda.so.535.54.03", "INIT=100");
    Files.createSymbolicLink(linux.resolveSibling("libcuda.so.1"), linux);
    environment.put("LD_LIBRARY_PATH", linux.getParent());
    String script = "mount -t overlay -o lowerdir=\"$0\":/usr/lib overlay /usr/lib && exec \"$@\"";
    Object[] inWsl = {"unshare", "-Urm", "sh", "-c", script, root.resolve("overlay")};
    Tools.require(Child.command("true").under(inWsl).run().status() == 0, "can't mount an overlay");

    Diagnosis diagnosis = Diagnosis.of(doctorCommand("--json").under(inWsl).run());
    assertThat(diagnosis.expect("warning DRIVER_MISMATCH").summary()).contains("hides WSL's own");
    assertThat(diagnosis.at("cuda.driver.path")).isEqualTo("/usr/lib/wsl/lib/libcuda.so.1");
  }
}
