package dev.tenon.gpu;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.gpu.Doubles.assertFinds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.tenon.Attention;
import dev.tenon.Device;
import dev.tenon.Finding;
import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;

final class DeviceTest {
  static void assertWorks(Device device) {
    assertThat(Tensor.of(new float[] {1, 2}).to(device).add(1).toFloatArray())
        .containsExactly(2, 3);
  }

  /** An encoder layer with two heads, whose weights are drawn on the device that it runs on. */
  private static Tensor transformerLayer(Device device) {
    TensorRandom random = TensorRandom.seeded(7).on(device);
    Tensor ids = Tensor.arange(2 * 35).multiply(17).remainder(50).reshape(2, 35).to(device);
    Tensor x = Nn.embedding(ids, random.normal(FLOAT32, 50, 72));
    UnaryOperator<Tensor> norm =
        t -> Nn.layerNorm(t, random.normal(FLOAT32, 72), random.normal(FLOAT32, 72), 1e-5);
    Tensor heads = dense(random, x, 3 * 72).reshape(2, 35, 3, 2, 36).permuteDims(2, 0, 3, 1, 4);
    List<Tensor> qkv = heads.unstack(0);
    Tensor mixed = Nn.attention(qkv.get(0), qkv.get(1), qkv.get(2), Attention.defaults().causal());
    x = norm.apply(x.add(dense(random, mixed.permuteDims(0, 2, 1, 3).reshape(2, 35, 72), 72)));
    return norm.apply(x.add(dense(random, Nn.gelu(dense(random, x, 136)), 72)));
  }

  private static Tensor dense(TensorRandom random, Tensor x, long outputs) {
    Tensor weight = random.normal(FLOAT32, outputs, x.size(-1)).multiply(0.1);
    return Nn.linear(x, weight, random.normal(FLOAT32, outputs));
  }

  @OnDouble(
      value = "cuda=11.4 gpus=50",
      settings = {"tenon.log=debug", "tenon.threads=1"})
  void aTransformerLayerStaysOnTheOldestGpuAndMatchesTheCpu() {
    List<String> logged =
        Logged.during(
            () -> {
              Tensor found = transformerLayer(Device.best());
              assertThat(found.device()).isEqualTo(Device.cuda(0));
              Tensor expected = transformerLayer(Device.cpu());
              assertThat(found.to(Device.cpu()).allClose(expected, 1e-4, 1e-4)).isTrue();
            });
    assertThat(logged).anyMatch(line -> line.contains("loading the Sgemm kernels"));
    assertThat(logged).noneMatch(line -> line.contains("has no kernel"));
  }

  @OnDouble(settings = {"tenon.log=debug", "tenon.threads=1"})
  void modulesLoadOnFirstUseAndATripThroughTheCpuIsLogged() {
    Tensor x = Tensor.of(new double[] {3, 1, 2}).to(Device.cuda(0));
    assertThat(Logged.during(() -> x.exp().exp().close()))
        .singleElement()
        .asString()
        .contains("loading the Float64 kernels");
    assertThat(
            Logged.during(
                () -> assertThat(x.sort(0).searchsorted(x).toLongArray()).containsExactly(2, 0, 1)))
        .filteredOn(line -> line.contains("has no kernel"))
        .singleElement()
        .asString()
        .contains("cuda:0 has no kernel for SearchSorted");
    assertThat(x.searchsorted(x).device()).isEqualTo(Device.cuda(0));
  }

  @OnDouble("gpus=75,86")
  void manyThreadsShareTwoGpus() throws Exception {
    List<Callable<Long>> tasks = new ArrayList<>();
    for (int task = 0; task < 24; task++) {
      int n = 1000 + task;
      Device first = Device.cuda(task % 2);
      Device second = Device.cuda(1 - task % 2);
      tasks.add(
          () -> Scope.call(() -> Tensor.arange(n).to(first).add(1).to(second).sum().longValue()));
    }
    ExecutorService pool = Executors.newFixedThreadPool(6);
    long n = 1000;
    for (Future<Long> total : pool.invokeAll(tasks)) {
      assertThat(total.get()).isEqualTo(n * (n + 1) / 2);
      n++;
    }
    pool.shutdown();
  }

  @OnDouble("gpus=75,75")
  void mistakesAreNamedAndTheDeviceStaysUsable() {
    Tensor x = Tensor.arange(4).to(Device.cuda(0));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.add(Tensor.arange(4)))
        .withMessageContainingAll("add", "cuda:0", "cpu");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.matmul(x.to(Device.cuda(1))))
        .withMessageContainingAll("matmul", "cuda:0", "cuda:1");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.take(x.add(1)))
        .withMessageContaining("index 4 is out of range");
    assertFinds("NO_DEVICE", () -> Device.cuda(2));
    assertWorks(Device.cuda(0));
  }

  @OnDouble
  void emptyTensorsMoveAndCompute() {
    Tensor empty = Tensor.zeros(FLOAT32, 0, 3).to(Device.cuda(0));
    assertThat(empty.exp().toFloatArray()).isEmpty();
    assertThat(empty.sum(0).toFloatArray()).containsExactly(0, 0, 0);
  }

  @OnDouble("gpus=75,75 fail=cuStreamSynchronize:214@1")
  void afterAStickyErrorEveryCallSaysWhatHappenedFirst() {
    Tensor x = Tensor.arange(4).to(Device.cuda(0));
    Finding first = assertFinds("CONTEXT_LOST", x::toLongArray);
    assertThat(first.summary()).contains("cuStreamSynchronize", "214");
    assertThat(assertFinds("CONTEXT_LOST", () -> x.add(1)).summary()).isEqualTo(first.summary());
    assertFinds("CONTEXT_LOST", () -> Device.cuda(0));
    assertThat(x.toString()).contains(first.summary());
    x.close();
    assertWorks(Device.cpu());
    assertThat(Device.best()).isEqualTo(Device.cuda(1));
  }

  @OnDouble(
      value = "fail=cuLaunchKernel:12345@1 fail=cuModuleLoadDataEx:2@2 fail=cuModuleLoadDataEx:2@3",
      settings = "tenon.threads=1")
  void otherErrorsPassEvenWithACodeThatNobodyKnows() {
    Tensor x = Tensor.of(new float[] {1}).to(Device.cuda(0));
    assertThat(assertFinds("DEVICE_BUSY", x::exp).summary()).contains("no memory left");
    assertThat(assertFinds("UNKNOWN", x::exp).summary()).contains("cuLaunchKernel", "12345");
    assertWorks(Device.cuda(0));
  }

  @OnDouble("gpus=35,75,75 fail=cuDevicePrimaryCtxRetain:46@1 fail=cuDevicePrimaryCtxRetain:46@2")
  void bestPassesOverOldAndBusyGpus() {
    assertFinds("GPU_UNSUPPORTED", () -> Device.cuda(0));
    assertFinds("DEVICE_BUSY", () -> Device.cuda(1));
    assertThat(Device.best()).isEqualTo(Device.cuda(2));
    assertWorks(Device.cuda(1));
  }

  @OnDouble("fail=cuModuleLoadDataEx:221")
  void aDriverWithoutItsCompilerIsNotChosen() {
    assertFinds("COMPANION_MISSING", () -> Device.cuda(0));
    assertThat(Device.best()).isEqualTo(Device.cpu());
  }

  @OnDouble
  void aBadSettingIsNamedAndCanBeMended() {
    for (String name : List.of("driver", "pool", "tf32", "path", "version")) {
      String setting = "tenon.cuda." + name;
      System.setProperty(setting, "/no/such/thing");
      String code = name.equals("driver") ? "DRIVER_MISSING" : "SETTING_INVALID";
      assertThat(assertFinds(code, Device::best).summary()).contains(setting);
      System.clearProperty(setting);
    }
    assertWorks(Device.cuda(0));
  }
}
