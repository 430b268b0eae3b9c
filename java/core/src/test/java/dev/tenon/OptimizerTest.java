package dev.tenon;

import static dev.tenon.DType.BFLOAT16;
import static dev.tenon.DType.FLOAT16;
import static dev.tenon.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The oracle holds the updates to PyTorch's. */
class OptimizerTest {
  static Stream<Optimizer> optimizers() {
    return Stream.of(
        Optimizer.sgd(0.01), Optimizer.sgd(0.01).momentum(0.9).nesterov(), Optimizer.adamW(0.01));
  }

  private static Map<String, List<Tensor>> parameters() {
    Tensor transposed = TensorRandom.seeded(2).normal(FLOAT32, 5, 70).matrixTranspose();
    return Map.of("layer", List.of(transposed, Tensor.zeros(BFLOAT16, 5)));
  }

  private static Tensor loss(Map<String, List<Tensor>> p) {
    Tensor data = TensorRandom.seeded(1).normal(FLOAT32, 2, 70);
    return data.matmul(p.get("layer").get(0)).add(p.get("layer").get(1)).square().mean();
  }

  private static Optimizer.State<Map<String, List<Tensor>>> after(
      int steps, Optimizer optimizer, Optimizer.State<Map<String, List<Tensor>>> start) {
    var state = start;
    for (int i = 0; i < steps; i++) {
      try (var old = state;
          var result = Grad.valueAndGrad(OptimizerTest::loss, old.parameters())) {
        state = optimizer.step(old, result.grads());
      }
    }
    return state;
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void aSavedStateResumesBitForBit(Optimizer optimizer, @TempDir Path folder) throws IOException {
    Path file = folder.resolve("state.safetensors");
    var early = after(3, optimizer, optimizer.start(parameters()));
    Safetensors.write(file, early.tensors());

    var straight = after(4, optimizer, early);
    var resumed = after(4, optimizer, optimizer.resume(parameters(), Safetensors.read(file)));

    assertThat(resumed.steps()).isEqualTo(7);
    assertThat(loss(resumed.parameters()).doubleValue())
        .isLessThan(loss(parameters()).doubleValue());
    assertThat(resumed.tensors())
        .containsKey("parameters.layer.1")
        .containsOnlyKeys(straight.tensors().keySet());
    straight
        .tensors()
        .forEach(
            (name, x) -> assertThat(resumed.tensors().get(name).arrayEqual(x)).as(name).isTrue());
  }

  @Test
  void aStepLeavesTheOldStateAsItWas() {
    Optimizer adamW = Optimizer.adamW(0.5).weightDecay(0);
    var start = adamW.start(Tensor.of(new double[] {1, 1}));
    for (int i = 0; i < 2; i++) {
      Tensor next = adamW.step(start, Tensor.of(new double[] {3, -4})).parameters();
      assertThat(next.toDoubleArray()).containsExactly(new double[] {0.5, 1.5}, within(1e-8));
    }
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void stepsInPlaceGiveTheSameBitsAndCloseTheOldState(Optimizer optimizer) {
    Map<String, List<Tensor>> mixed = parameters();
    List<Tensor> floats =
        mixed.get("layer").stream().map(x -> x.astype(FLOAT32)).collect(Collectors.toList());
    for (var parameters : List.of(mixed, Map.of("layer", floats))) {
      var state = optimizer.start(parameters);
      for (int i = 0; i < 3; i++) {
        var old = state;
        state = optimizer.stepInPlace(old, Grad.grad(OptimizerTest::loss, old.parameters()));
        assertThat(old.parameters().get("layer")).allMatch(Tensor::isClosed);
        assertThatIllegalStateException()
            .isThrownBy(old.parameters().get("layer").get(0)::sum)
            .withMessageContaining("is closed: Optimizer.stepInPlace used up its state");
      }
      Map<String, Tensor> found = state.tensors();
      after(3, optimizer, optimizer.start(parameters))
          .tensors()
          .forEach((name, x) -> assertThat(found.get(name).arrayEqual(x)).as(name).isTrue());
    }
  }

  @Test
  void aStepInPlaceChangesNoOtherTensor() {
    Optimizer adamW = Optimizer.adamW(0.5).weightDecay(0);
    Tensor given = Tensor.of(new double[] {1, 1});
    var state = adamW.stepInPlace(adamW.start(given), Tensor.of(new double[] {3, -4}));
    Tensor view = state.parameters().slice(0, 0, 1);
    state = adamW.stepInPlace(state, Tensor.of(new double[] {3, -4}));
    assertThat(given.toDoubleArray()).containsExactly(1, 1);
    assertThat(view.doubleValue()).isCloseTo(0.5, within(1e-8));
    assertThat(state.parameters().toDoubleArray())
        .containsExactly(new double[] {0, 2}, within(1e-7));

    Map<String, Tensor> saved = state.tensors();
    adamW.stepInPlace(adamW.resume(given, saved), given);
    assertThat(saved.get("parameters").toDoubleArray())
        .containsExactly(new double[] {0, 2}, within(1e-7));
    Tensor wanted = adamW.step(state, state.parameters()).parameters();
    assertThat(adamW.stepInPlace(state, state.parameters()).parameters().arrayEqual(wanted))
        .isTrue();
  }

  @Test
  void aStepInPlaceThatIsRefusedLeavesTheStateWhole() {
    Optimizer adamW = Optimizer.adamW(0.5);
    Tensor one = Tensor.of(new double[] {1});
    var state = adamW.start(List.of(one, one));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> adamW.stepInPlace(state, List.of(one, Tensor.ones(FLOAT32, 2))))
        .withMessageStartingWith("stepInPlace: the gradient at 1 must have shape [1]");
    assertThat(state.parameters()).allMatch(one::arrayEqual);
  }

  @Test
  void aTinyGradientOfAHalfParameterIsNotLost() {
    Optimizer adamW = Optimizer.adamW(0.25).weightDecay(0);
    Tensor grads = Tensor.of(new double[] {1e-4, 0}).astype(FLOAT16);
    Tensor next = adamW.step(adamW.start(Tensor.ones(FLOAT16, 2)), grads).parameters();
    assertThat(next.dtype()).isEqualTo(FLOAT16);
    assertThat(next.toDoubleArray()).containsExactly(0.75, 1);
  }

  @Test
  void memoryIsFlatOverTenThousandSteps() {
    Optimizer adamW = Optimizer.adamW(0.01);
    var state = after(10, adamW, adamW.start(parameters()));
    TensorMemory before = Await.settledMemory();
    after(10_000, adamW, state);
    assertThat(Tenon.memory().bytesHeld()).isLessThanOrEqualTo(before.bytesHeld());
    assertThat(Tenon.memory().liveTensors()).isLessThanOrEqualTo(before.liveTensors());
  }

  @Test
  void clippingScalesAllByOneFactorAndNeverUp() {
    List<Tensor> grads = List.of(Tensor.of(new float[] {3e30f}), Tensor.of(new double[] {-4e30}));
    assertThat(Grad.norm(grads).doubleValue()).isCloseTo(5e30, within(1e24));
    List<Tensor> clipped = Grad.clipByNorm(grads, 1);
    assertThat(clipped.get(0).toFloatArray()).containsExactly(new float[] {0.6f}, within(1e-6f));
    assertThat(clipped.get(1).doubleValue()).isCloseTo(-0.8, within(1e-6));
    assertThat(Grad.clipByNorm(clipped, 2).get(1).arrayEqual(clipped.get(1))).isTrue();
    assertThatIllegalArgumentException().isThrownBy(() -> Grad.clipByNorm(grads, Double.NaN));
  }

  @Test
  void whatDoesNotFitIsNamed() {
    Optimizer adamW = Optimizer.adamW(0.01);
    Tensor two = Tensor.ones(FLOAT32, 2);
    var state = adamW.start(Map.of("w", two));
    Map<String, Tensor> extra = new HashMap<>(state.tensors());
    extra.put("mean.v", two);
    Map<Runnable, String> mistakes =
        Map.of(
            () -> adamW.step(state, Map.of()), "step: the gradient at w is missing",
            () -> adamW.step(state, Map.of("w", two, "v", two)), "the gradient at v must be absent",
            () -> adamW.step(state, Map.of("w", two.sum())), "at w must have shape [2], but has []",
            () -> Optimizer.sgd(1).step(state, Map.of("w", two)),
                "this optimizer keeps [parameters]",
            () -> adamW.resume(Map.of("v", two), state.tensors()), "parameters.v wasn't saved",
            () -> adamW.resume(Map.of("w", two.astype(FLOAT16)), state.tensors()),
                "must be float16[2]",
            () -> adamW.resume(Map.of("w", two), extra), "mean.v was saved",
            () -> adamW.start(Map.of("a.b", two, "a", Map.of("b", two))), "two parameters",
            () -> adamW.momentum(0.9), "only sgd",
            () -> adamW.betas(0.9, 1), "a beta must be at least 0 and below 1, but is 1.0");
    mistakes.forEach(
        (call, text) ->
            assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(text));
  }
}
