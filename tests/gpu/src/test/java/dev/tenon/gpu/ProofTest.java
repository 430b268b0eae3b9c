package dev.tenon.gpu;

import static dev.tenon.DType.BFLOAT16;
import static dev.tenon.DType.FLOAT16;
import static dev.tenon.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Grad;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.util.List;
import java.util.function.UnaryOperator;

/** Which kernel runs where, and what takes the place of one that the GPU gets wrong. */
final class ProofTest {
  /** Returns what was logged while the op gave the CPU's result, twice. */
  private static List<String> logOf(DType dtype, UnaryOperator<Tensor> op) {
    Tensor x = TensorRandom.seeded(0).normal(dtype, 72, 80);
    return Logged.during(
        () -> {
          for (int time = 0; time < 2; time++) {
            Tensor found = op.apply(x.to(Device.cuda(0))).to(Device.cpu());
            assertThat(found.allClose(op.apply(x), 1e-4, 1e-4)).isTrue();
          }
        });
  }

  private static Tensor gram(Tensor x) {
    return x.matmulAs(x.matrixTranspose(), FLOAT32);
  }

  private static void assertPassedOver(String kernel, DType dtype, UnaryOperator<Tensor> op) {
    assertThat(logOf(dtype, op))
        .singleElement()
        .asString()
        .startsWith("cuda:0 will not use " + kernel + ", and takes a slower way");
  }

  @OnDouble("gpus=86 drop=wmma_ drop=row_out_b drop=attention_merge drop=attention_of_keys")
  void aKernelThatFailsItsProofIsWarnedOfOnceAndPassedOver() {
    assertPassedOver("wmma_in_in_float16", FLOAT16, ProofTest::gram);
    assertPassedOver(
        "row_out_bfloat16", BFLOAT16, x -> x.slice(0, 0, 1).slice(1, 0, 72).matmulAs(x, FLOAT32));
    assertPassedOver("attention_cache", FLOAT32, x -> Nn.attention(x.slice(0, 0, 1), x, x));
    assertPassedOver(
        "attention_backward", FLOAT32, x -> Grad.grad(y -> Nn.attention(y, y, y).sum(), x));
  }

  @OnDouble("drop=attention_128 drop=merge_runs")
  void soAreTheTilesOfAttentionAndTheSort() {
    assertPassedOver("attention_128", FLOAT32, x -> Nn.attention(x, x, x));
    assertPassedOver("its own sort", FLOAT32, x -> x.sort(1));
  }

  private static boolean usesTensorCores(DType dtype) {
    return logOf(dtype, ProofTest::gram).stream()
        .anyMatch(line -> line.contains("loading the Wmma"));
  }

  @OnDouble(value = "gpus=75", settings = "tenon.log=debug")
  void turingHasTensorCoresForFloat16Alone() {
    assertThat(usesTensorCores(BFLOAT16)).isFalse();
    assertThat(usesTensorCores(FLOAT16)).isTrue();
  }

  private static double roundedSquare() {
    Tensor x = Tensor.full(Device.cuda(0), FLOAT32, new long[] {16, 16}, 2049);
    return x.matmul(Tensor.eye(Device.cuda(0), FLOAT32, 16, 16, 0)).getDouble(0, 0);
  }

  @OnDouble(value = "gpus=80", settings = "tenon.log=debug")
  void float32IsRoundedToTf32OnlyOnRequest() {
    assertThat(usesTensorCores(BFLOAT16)).isTrue();
    assertThat(roundedSquare()).isEqualTo(2049);
  }

  @OnDouble(value = "gpus=80", settings = "tenon.cuda.tf32=on")
  void andThenItIs() {
    assertThat(roundedSquare()).isEqualTo(2050);
  }
}
