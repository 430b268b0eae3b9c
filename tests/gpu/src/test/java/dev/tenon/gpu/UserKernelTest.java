package dev.tenon.gpu;

import static dev.tenon.DType.BOOL;
import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.FLOAT64;
import static dev.tenon.DType.INT64;
import static dev.tenon.gpu.Doubles.assertFinds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.tenon.Cuda;
import dev.tenon.CudaKernel;
import dev.tenon.CudaLaunch;
import dev.tenon.Device;
import dev.tenon.Finding;
import dev.tenon.Grad;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class UserKernelTest {
  private static final String SCALE =
      """
      #ifndef OFFSET
      #define OFFSET 0
      #endif
      __global__ void __launch_bounds__(128) scale(const float* x, float* y, float by, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = x[i] * by + OFFSET;
      }
      """;

  private static final String PTX =
      """
      .version 7.0
      .target sm_50
      .address_size 64
      .visible .entry answer(.param .u64 out) {
        .reg .b64 %p;
        ld.param.u64 %p, [out];
        st.global.u64 [%p], 42;
        ret;
      }
      """;

  private static CudaKernel scale(String... options) {
    return Cuda.compile(SCALE, "scale", Device.cuda(0), options);
  }

  private static CudaLaunch tripling(CudaKernel scale, int count) {
    Tensor x = Tensor.of(new float[] {9, 2, 1}).to(scale.device()).slice(0, 1, 3).flip(0);
    return scale.launch().input(x).output(FLOAT32, 2).scalar(3f).scalar(count).grid(1).block(32);
  }

  private static void assertScales(CudaKernel scale, float... expected) {
    assertThat(tripling(scale, 2).run().get(0).toFloatArray()).containsExactly(expected);
  }

  private static void assertRefused(ThrowingCallable action, String... parts) {
    assertThatIllegalArgumentException().isThrownBy(action).withMessageContainingAll(parts);
  }

  @Test
  void theInvolutionExampleMatchesTensorOps(@TempDir Path folder) throws IOException {
    String out =
        Doubles.posing(Child.java(), "", folder)
            .env("TENON_CUDA_PATH", Doubles.nvrtc("11.8"))
            .env("TENON_CUDA_POOL", "off")
            .classPath(Packaged.distJar(), Packaged.path("examples"))
            .args("dev.tenon.examples.Involution")
            .run()
            .expectSuccess()
            .out();
    assertThat(out).startsWith("involution<3> on cuda:0 differs from tensor ops by at most");
  }

  @Test
  void shutdownHooksStillRunAfterCompiling(@TempDir Path folder) throws IOException {
    String out =
        Doubles.posing(Child.java(), "", folder)
            .env("TENON_CUDA_PATH", Doubles.nvrtc("11.8"))
            .args("-cp", System.getProperty("java.class.path"), Terminated.class.getName())
            .run()
            .out();
    assertThat(out).contains("the hook ran");
  }

  /** Compiles a kernel, and then sends itself SIGTERM. */
  static final class Terminated {
    private Terminated() {}

    public static void main(String[] args) throws InterruptedException {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
      scale();
      Child.command("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).run();
      Thread.currentThread().join();
    }
  }

  @OnDouble(nvrtc = "11.8")
  void everyKindOfArgumentArrives() {
    String source =
        """
        namespace ops {
        template <class T>
        __global__ void all(bool flag, T* out, long long big, const float4* in, double d, char* odd) {
          extern __shared__ T tile[];
          int t = threadIdx.y * blockDim.x + threadIdx.x;
          tile[t] = in[0].w + d + t;
          __syncthreads();
          out[blockIdx.z * 4 + t] = tile[3 - t] + flag * (big >> 40);
          if (t % 2) odd[t] = 7;
        }
        }
        """;
    Device gpu = Device.cuda(0);
    Tensor misaligned = Tensor.of(new float[] {0, 0, 0, 0, 10}).to(gpu).slice(0, 1, 5);
    CudaLaunch launch =
        Cuda.compile(source, "ops::all<double>", gpu)
            .launch()
            .scalar(true)
            .output(FLOAT64, 3, 4)
            .scalar(100L << 40)
            .input(misaligned)
            .scalar(0.5)
            .output(BOOL, 4)
            .block(2, 2)
            .sharedMemory(32);
    List<Tensor> outputs = launch.grid(1, 1, 2).run();
    assertThat(outputs.get(0).sum(0).toDoubleArray()).containsExactly(227, 225, 223, 221);
    assertThat(outputs.get(1).sum().longValue()).isEqualTo(2);
    assertThat(launch.grid(0).run().get(0).any().booleanValue()).isFalse();
  }

  @OnDouble(value = "gpus=90", nvrtc = "12.4")
  void aKernelMayHaveAllOfTheGpusSharedMemoryAndItsOwnTarget() {
    String source =
        """
        __global__ void last(float* out, int n) {
          extern __shared__ float tile[];
        #ifdef __CUDA_ARCH_FEAT_SM90_ALL
          tile[n - 1 - threadIdx.x] = 90;
        #endif
          __syncthreads();
          out[threadIdx.x] = tile[n - 2 + threadIdx.x];
        }
        """;
    Device gpu = Device.cuda(0);
    int bytes = 227 << 10;
    CudaLaunch launch =
        Cuda.compile(source, "last", gpu, "-arch=sm_90a")
            .launch()
            .output(FLOAT32, 2)
            .scalar(bytes / 4)
            .grid(1)
            .block(2);
    assertThat(launch.sharedMemory(bytes).run().get(0).toFloatArray()).containsExactly(90, 90);
    assertRefused(launch.sharedMemory(bytes + 1)::run, "more than the " + bytes);
    assertRefused(() -> Cuda.compile(source, "last", gpu, "-arch=sm_100a"), "leave out");
  }

  @OnDouble(value = "gpus=75,75", nvrtc = "11.8")
  void aLaunchIsCheckedAgainstTheKernel() {
    CudaKernel scale = scale();
    Tensor x = Tensor.zeros(FLOAT32, 2).to(scale.device());
    CudaLaunch bare = scale.launch().grid(1).block(1);
    CudaLaunch tensors = bare.input(x).output(FLOAT32, 2);
    CudaLaunch whole = tensors.scalar(1f).scalar(2);
    assertRefused(tensors::run, "kernel scale", "takes 4 arguments, but was given 2");
    assertRefused(tensors.scalar(1.0).scalar(2)::run, "argument 3", "float64", "float of 32 bits");
    assertRefused(tensors.scalar(1).scalar(2)::run, "argument 3", "int32", "float of 32 bits");
    assertRefused(tensors.scalar(1f).input(x)::run, "argument 4 is a tensor");
    assertRefused(bare.input(x.to(Device.cuda(1))).input(x).scalar(1f).scalar(2)::run, "cuda:1");
    assertRefused(bare.input(x).output(FLOAT32, -1).scalar(1f).scalar(2)::run, "negative size");
    assertRefused(whole.block(129)::run, "more than the 128 threads");
    assertRefused(whole.block(0)::run, "no threads");
    assertRefused(whole.grid(1, 65536)::run, "grid", "limit");
    assertRefused(whole.grid(-1)::run, "-1 is out of range");
    assertRefused(whole.sharedMemory(1 << 20)::run, "shared memory");
    assertRefused(() -> whole.grid(1, 1, 1, 1), "one to three sizes");
    assertRefused(scale.launch()::run, "needs both grid");
    assertRefused(() -> whole.input(null), "null");
    x.close();
    assertThatIllegalStateException().isThrownBy(whole::run);
    assertScales(scale, 3, 6);
  }

  @OnDouble(nvrtc = "11.8")
  void aKernelHasAGradientOnlyByARule() {
    CudaKernel scale = scale();
    Function<Tensor, Tensor> tripled =
        x ->
            scale
                .launch()
                .input(x)
                .output(FLOAT32, 2)
                .scalar(3f)
                .scalar(2)
                .grid(1)
                .block(32)
                .run()
                .get(0);
    Function<Tensor, Tensor> ruled = Grad.withRule(tripled, (x, y, g) -> tripled.apply(g));
    Tensor at = Tensor.of(new float[] {1, 2});

    Tensor slope = Grad.grad(x -> ruled.apply(x.to(scale.device())).square().sum(), at);

    assertThat(slope.device()).isEqualTo(Device.cpu());
    assertThat(slope.toFloatArray()).containsExactly(18, 36);
    assertRefused(
        () -> Grad.grad(x -> tripled.apply(x).sum(), at.to(scale.device())),
        "the CUDA kernel scale has no gradient",
        "Grad.withRule");
  }

  @OnDouble(nvrtc = "11.8")
  void aCompileErrorCarriesTheLog() {
    Device gpu = Device.cuda(0);
    String typo = SCALE.replace("* by", "* bye");
    assertRefused(() -> Cuda.compile(typo, "scale", gpu), "kernel.cu(6)", "\"bye\" is undefined");
    assertRefused(() -> Cuda.compile(SCALE, "scael", gpu), "scael");
    assertRefused(() -> Cuda.compile(SCALE + "\0", "scale", gpu), "NUL");
    assertRefused(() -> Cuda.compile(SCALE, "scale", Device.cpu()), "needs a GPU");
    assertRefused(() -> scale("--no-such-option"), "--no-such-option");
    assertRefused(() -> scale("-arch=sm_52"), "the device decides");
    assertScales(scale("-DOFFSET=1"), 4, 7);
  }

  @OnDouble
  void aMissingNvrtcSaysHowToGetOneAndPtxNeedsNone() {
    Finding missing = assertFinds("COMPONENT_MISSING", UserKernelTest::scale);
    assertThat(missing.fixes()).anyMatch(fix -> fix.contains("nvidia-cuda-nvrtc"));
    CudaLaunch launch = Cuda.loadPtx(PTX, "answer", Device.cuda(0)).launch().output(INT64);
    assertThat(launch.grid(1).block(1).run().get(0).longValue()).isEqualTo(42);
  }

  @OnDouble(value = "cuda=11.4", plantsFault = true)
  void badPtxIsRefusedWithItsCause() {
    Device gpu = Device.cuda(0);
    Finding tooNew =
        assertFinds("PTX_TOO_NEW", () -> Cuda.loadPtx(PTX.replace("7.0", "7.5"), "answer", gpu));
    assertThat(tooNew.summary()).contains("7.5", "7.4");
    assertRefused(() -> Cuda.loadPtx(PTX, "question", gpu), "question", "answer");
    assertRefused(() -> Cuda.loadPtx("\u007fELF" + PTX, "answer", gpu), "not PTX");
    assertRefused(() -> Cuda.loadPtx(PTX.replace("ret", "frob"), "answer", gpu), "line 8", "frob");
    DeviceTest.assertWorks(gpu);
  }

  @OnDouble(nvrtc = "11.8", settings = "tenon.cuda.pool=off", plantsFault = true)
  void aKernelThatFaultsIsNamedAndTheCpuStillWorks() {
    CudaLaunch overrun = tripling(scale(), 3);
    Finding lost = assertFinds("CONTEXT_LOST", () -> overrun.run().get(0).toFloatArray());
    assertThat(lost.evidence()).anyMatch(line -> line.contains("your kernel scale"));
    assertThat(assertFinds("CONTEXT_LOST", overrun::run).summary()).isEqualTo(lost.summary());
    DeviceTest.assertWorks(Device.cpu());
  }

  private static boolean compiles(Runnable action) {
    return Logged.during(action).stream().anyMatch(line -> line.startsWith("compiling scale"));
  }

  @OnDouble(value = "gpus=75,86", nvrtc = "11.8", settings = "tenon.log=debug")
  void resultsAreKeptOnDiskBySourceOptionsAndGpu() throws IOException {
    assertThat(compiles(UserKernelTest::scale)).isTrue();
    assertThat(compiles(() -> assertScales(scale(), 3, 6))).isFalse();
    Path cache = Path.of(System.getenv("TENON_CACHE_DIR"));
    try (Stream<Path> files = Files.walk(cache)) {
      Path stored = files.filter(f -> f.toString().endsWith(".kernel")).findAny().orElseThrow();
      byte[] bytes = Files.readAllBytes(stored);
      bytes[bytes.length / 2] ^= 1;
      Files.write(stored, bytes);
    }
    assertThat(compiles(() -> assertScales(scale(), 3, 6))).as("after damage").isTrue();
    assertThat(compiles(() -> assertScales(scale("-DOFFSET=2"), 5, 8))).isTrue();
    assertThat(compiles(() -> assertScales(Cuda.compile(SCALE, "scale", Device.cuda(1)), 3, 6)))
        .isTrue();

    for (int offset : new int[] {10, 20}) {
      Files.writeString(cache.resolve("offset.h"), "#define OFFSET " + offset + "\n");
      String source = "#include \"offset.h\"\n" + SCALE;
      assertScales(
          Cuda.compile(source, "scale", Device.cuda(0), "-I" + cache), offset + 3, offset + 6);
    }
  }

  @OnDouble(value = "cuda=11.1", nvrtc = "11.8")
  void driver455IsTooOld() {
    assertFinds("DRIVER_TOO_OLD", UserKernelTest::scale);
  }

  @OnDouble(value = "cuda=11.4 gpus=86", nvrtc = "11.8")
  void driver470RunsMachineCodeFromANewerNvrtc() {
    assertScales(scale(), 3, 6);
  }

  @OnDouble(value = "cuda=11.4 gpus=120", nvrtc = "11.8")
  void driver470RefusesItsPtxForAGpuThatItDoesNotKnow() {
    assertThat(assertFinds("PTX_TOO_NEW", UserKernelTest::scale).summary()).contains("7.8", "7.4");
  }

  @OnDouble(value = "cuda=13.2 gpus=120", nvrtc = "11.8")
  void aNewDriverCompilesThatPtx() {
    assertScales(scale(), 3, 6);
  }

  @Tag("full")
  @OnDouble(value = "cuda=11.4", nvrtc = "12.4")
  void driver470IsTooOldForNvrtc12() {
    assertFinds("DRIVER_TOO_OLD", UserKernelTest::scale);
  }

  @Tag("full")
  @OnDouble(value = "cuda=12.2 gpus=89", nvrtc = "12.4")
  void driver535RunsMachineCodeFromANewerNvrtc() {
    assertScales(scale(), 3, 6);
  }

  @Tag("full")
  @OnDouble(value = "cuda=12.2", nvrtc = "13.2")
  void driver535IsTooOldForNvrtc13() {
    assertFinds("DRIVER_TOO_OLD", UserKernelTest::scale);
  }

  @Tag("full")
  @OnDouble(value = "cuda=13.0 gpus=120,61", nvrtc = "13.2")
  void nvrtc13CompilesForBlackwellButNotForPascal() {
    assertScales(scale(), 3, 6);
    assertFinds("GPU_UNSUPPORTED", () -> Cuda.compile(SCALE, "scale", Device.cuda(1)));
  }
}
