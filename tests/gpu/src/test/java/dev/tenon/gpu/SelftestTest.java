package dev.tenon.gpu;

import static dev.tenon.gpu.Doubles.json;
import static dev.tenon.gpu.Doubles.selftest;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.tenon.testing.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class SelftestTest {
  @TempDir Path folder;

  /** Without the pool, the double knows the exact size of each tensor and what is unwritten. */
  @Test
  void everyKernelAgreesWithTheCpuAndStaysWithinItsTensors() throws IOException {
    Outcome outcome =
        selftest("cuda=11.4 gpus=86", folder).env("TENON_CUDA_POOL", "off").args("--json").run();
    JsonObject gpu = json(outcome.expectSuccess()).getAsJsonObject("cuda:0");
    assertThat(gpu.get("cases").getAsInt()).isGreaterThan(1000);
    assertThat(gpu.get("wrong").getAsInt()).isZero();
    assertThat(gpu.getAsJsonArray("unused")).isEmpty();
    assertThat(outcome.err()).isEmpty();
  }

  /** Code 0 makes the double drop the call and report success, as a faulty GPU might. */
  @Test
  void aWrongResultIsFoundAndOneGpuDoesNotStopTheNext() throws IOException {
    String pose = "gpus=35,52 fail=cuLaunchKernel:0@2 drop=attention_merge";
    Outcome outcome = selftest(pose, folder).run().expectStatus(1);
    assertThat(outcome.out())
        .contains("[GPU_UNSUPPORTED]", "cuda:1 gets copies wrong, in 1 of 49 cases [WRONG_RESULT]")
        .contains("a permuted copy of uint8[", "Tenon's own kernel")
        .contains("cuda:1 doesn't use attention_cache, which failed its test")
        .contains("cuda:1 doesn't use attention_cache_half, which failed its test");
    assertThat(outcome.out().split("WRONG_RESULT", -1)).hasSize(4);
  }

  @Test
  void withoutAGpuItFailsAndSaysWhy() throws IOException {
    assertThat(selftest("gpus=", folder).run().expectStatus(1).out()).contains("[NO_DEVICE]");
    Outcome absent = selftest("", folder).args("--device", "cuda:3").run();
    assertThat(absent.expectStatus(1).out()).contains("cuda:3", "[NO_DEVICE]");
    Outcome misused = selftest("", folder).args("--device", "cpu").run();
    assertThat(misused.expectStatus(2).err()).contains("--device takes a GPU");
  }
}
