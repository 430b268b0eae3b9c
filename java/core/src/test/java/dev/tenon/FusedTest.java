package dev.tenon;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** How {@link Fused} is used. The oracle runs each op within one. */
class FusedTest {
  private final AtomicInteger calls = new AtomicInteger();

  private Fused counted(UnaryOperator<Tensor> function) {
    return Fused.of(
        in -> {
          calls.incrementAndGet();
          return List.of(function.apply(in.get(0)));
        });
  }

  private static Tensor of(double... values) {
    return Tensor.of(values);
  }

  private static void check(Tensor found, double... wanted) {
    assertThat(found.toDoubleArray()).containsExactly(wanted);
  }

  @Test
  void tracesOnceForEachShapeAndDtypeWhateverTheLayout() {
    Fused twice = counted(x -> x.add(x));
    Tensor square = of(1, 2, 3, 4).reshape(2, 2);
    check(twice.apply(square).get(0), 2, 4, 6, 8);
    check(twice.apply(square.transpose()).get(0), 2, 6, 4, 8);
    check(twice.apply(of(0, 5, 6, 7, 8).slice(0, 1, 5).reshape(2, 2)).get(0), 10, 12, 14, 16);
    assertThat(calls).hasValue(1);
    twice.apply(square.flatten());
    assertThat(twice.apply(square.astype(FLOAT32)).get(0).dtype()).isEqualTo(FLOAT32);
    assertThat(calls).hasValue(3);
  }

  @Test
  void keepsTheTracesThatWereUsedLast() {
    Fused negated = counted(Tensor::negative);
    for (int size = 2; size < 200; size++) {
      negated.apply(of(1));
      negated.apply(Tensor.ones(FLOAT64, size));
    }
    assertThat(calls).hasValue(199);
    negated.apply(Tensor.ones(FLOAT64, 137));
    assertThat(calls).hasValue(199);
    negated.apply(Tensor.ones(FLOAT64, 136));
    assertThat(calls).hasValue(200);
  }

  @Test
  void resultsAreTheCallersOwnEvenIfTheyAreInputsOrConstants() {
    Tensor weight = of(7);
    Fused all = Fused.of(in -> List.of(in.get(0), weight, in.get(0).add(weight), in.get(0).flip()));
    all.apply(of(0, 0)).forEach(Tensor::close);
    weight.close();
    Tensor x = of(1, 2);
    List<Tensor> results = all.apply(x);
    x.close();
    check(Tensor.concat(results, 0), 1, 2, 7, 8, 9, 2, 1);
    assertThat(Fused.of(in -> List.of()).apply()).isEmpty();
  }

  @Test
  void readingATracedValueIsAnErrorAndReadingAConstantIsNot() {
    List<Consumer<Tensor>> reads =
        List.of(
            Tensor::toDoubleArray,
            x -> x.sum().doubleValue(),
            x -> x.getDouble(0),
            x -> x.greater(0).any().booleanValue(),
            x -> x.arrayEqual(x),
            x -> Tensor.builder(FLOAT64, 2).put(0, x));
    for (Consumer<Tensor> read : reads) {
      Fused reading =
          counted(
              x -> {
                read.accept(x.add(1));
                return x;
              });
      assertThatIllegalArgumentException()
          .isThrownBy(() -> reading.apply(of(1, 2)))
          .withMessageContaining("a fused function can't read a tensor that depends on its inputs");
    }
    Fused saving =
        counted(
            x -> {
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> Npy.write(OutputStream.nullOutputStream(), x));
              assertThat(x).hasToString("tensor(being traced, shape=[1], dtype=float64)");
              return x.multiply(of(3).doubleValue() + x.size());
            });
    check(saving.apply(of(2)).get(0), 8);
  }

  @Test
  void aMutableTensorIsRefused() {
    MutableTensor state = of(1).mutableCopy();
    assertThatIllegalStateException()
        .isThrownBy(() -> counted(x -> x.add(state.snapshot())).apply(of(1)))
        .withMessageContaining("a fused function can't use a MutableTensor");
  }

  @Test
  void indicesAreCheckedOnEachRun() {
    Tensor table = of(10, 20, 30);
    Fused lookUp = counted(positions -> table.take(positions, 0));
    check(lookUp.apply(Tensor.of(new int[] {0, 1})).get(0), 10, 20);
    check(lookUp.apply(Tensor.of(new int[] {2, -3})).get(0), 30, 10);
    assertThat(calls).hasValue(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> lookUp.apply(Tensor.of(new int[] {0, 3})))
        .withMessageContaining("index 3 is out of range for axis 0 of size 3");
  }

  @Test
  void aShapeThatDependsOnValuesStillComesOutRight() {
    Fused positives = counted(x -> x.get(Index.of(x.greater(0))).multiply(2));
    for (int round = 0; round < 20; round++) {
      check(positives.apply(of(1, -1, 2)).get(0), 2, 4);
      check(positives.apply(of(-1, 5, -2)).get(0), 10);
    }
  }

  @Test
  void drawsWhatTheFunctionItselfWould() {
    TensorRandom plain = TensorRandom.seeded(3);
    TensorRandom random = TensorRandom.seeded(3);
    Fused noisy = counted(x -> noisy(x, random));
    Tensor x = Tensor.ones(FLOAT64, 50);
    for (int round = 0; round < 3; round++) {
      check(noisy.apply(x).get(0), noisy(x, plain).toDoubleArray());
    }
    assertThat(calls).hasValue(1);
    check(
        Grad.grad((Tensor p) -> noisy.apply(p).get(0).sum(), x),
        Grad.grad((Tensor p) -> noisy(p, plain).sum(), x).toDoubleArray());
  }

  private static Tensor noisy(Tensor x, TensorRandom random) {
    Tensor always = TensorRandom.seeded(1).uniform(FLOAT64, 50);
    return Nn.dropout(x, 0.5, random).add(random.normal(FLOAT64, 50)).add(always);
  }

  @Test
  void itsGradientIsFusedTooAndCanBeDifferentiatedAgain() {
    Fused cube = counted(x -> x.square().multiply(x));
    UnaryOperator<Tensor> slope = at -> Grad.grad((Tensor x) -> cube.apply(x).get(0).sum(), at);
    check(slope.apply(of(1, 2)), 3, 12);
    check(slope.apply(of(3, 4)), 27, 48);
    // One trace, one for the gradient, and one run to see that the two agree.
    assertThat(calls).hasValue(3);
    check(Grad.grad((Tensor x) -> slope.apply(x).sum(), of(1, 2)), 6, 12);
  }

  @Test
  void aParameterThatItTakesFromOutsideGetsItsGradient() {
    Tensor[] weight = new Tensor[1];
    Fused scaled = counted(x -> x.multiply(weight[0]));
    for (double x : new double[] {2, 3}) {
      UnaryOperator<Tensor> loss =
          w -> {
            weight[0] = w;
            return scaled.apply(w.multiply(x)).get(0).sum();
          };
      check(Grad.grad(loss, of(5)), 10 * x);
    }
  }

  @Test
  void aWholeStepOfTrainingIsOneTrace() {
    Fused inner = Fused.of(in -> List.of(in.get(0).square()));
    Fused step =
        counted(x -> x.subtract(Grad.grad((Tensor p) -> inner.apply(p).get(0).sum(), x).divide(4)));
    Tensor x = of(8, -16);
    for (int round = 0; round < 3; round++) {
      x = step.apply(x).get(0);
    }
    check(x, 1, -2);
    assertThat(calls).hasValue(1);
  }

  @Test
  void threadsShareOneTrace() {
    Fused affine = counted(x -> CompletableFuture.supplyAsync(() -> x.multiply(2)).join().add(1));
    List<CompletableFuture<Void>> all = new ArrayList<>();
    IntStream.range(0, 8)
        .forEach(
            thread -> {
              Runnable work =
                  () -> {
                    for (int i = 0; i < 500; i++) {
                      check(affine.apply(of(i, thread)).get(0), 2 * i + 1, 2 * thread + 1);
                    }
                  };
              all.add(CompletableFuture.runAsync(work, task -> new Thread(task).start()));
            });
    all.forEach(CompletableFuture::join);
    assertThat(calls).hasValue(1);
  }

  @Test
  void aResultWhoseSizeDependsOnValuesFollowsThem() {
    Fused counts = counted(Tensor::bincount);
    check(counts.apply(Tensor.of(new int[] {0, 1, 2})).get(0), 1, 1, 1);
    check(counts.apply(Tensor.of(new int[] {0, 0, 1})).get(0), 2, 1);
    check(counts.apply(Tensor.of(new int[] {0, 0, 4})).get(0), 2, 0, 0, 0, 1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> counts.apply(Tensor.of(new int[] {0, -1, 2})))
        .withMessageContaining("must not be negative");
  }

  @Test
  void aFunctionThatHasReadADifferentiatedTensorKeepsItsGradient() {
    Tensor[] weight = new Tensor[1];
    Fused product = counted(x -> x.multiply(weight[0]).sum());
    UnaryOperator<Tensor> loss =
        w -> {
          weight[0] = w;
          return product.apply(of(1, 2)).get(0);
        };
    check(Grad.grad(loss, of(3, 4)), 1, 2);
    check(loss.apply(of(3, 4)), 11);
    check(Grad.grad(loss, of(3, 4)), 1, 2);
  }

  @Test
  void theGradientOfAFunctionThatHasChangedSinceItsTraceIsRefused() {
    double[] factor = {2};
    Fused scaled = counted(x -> x.multiply(factor[0]).sum());
    scaled.apply(of(1, 2));
    factor[0] = 5;
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatIllegalStateException()
          .isThrownBy(() -> Grad.grad(x -> scaled.apply(x).get(0), of(1, 2)))
          .withMessageContaining("no longer gives what it did");
    }
  }

  @Test
  void theDotsOfManyRowsAreTheSumsOfTheirStoredProducts() {
    Fused dots = Fused.of(in -> List.of(in.get(0).multiply(in.get(1)).sum(-1)));
    TensorRandom random = TensorRandom.seeded(1);
    for (DType dtype : List.of(FLOAT32, FLOAT64)) {
      for (long depth : new long[] {32, 139, 4099}) {
        Tensor a = random.normal(dtype, 3, 101, depth + 1).slice(2, 1, depth + 1).flip(0);
        for (Tensor b : List.of(random.normal(dtype, a.shape()), random.normal(dtype, depth))) {
          double[] wanted = a.multiply(b).sum(-1).toDoubleArray();
          check(a.vecdot(b), wanted);
          check(dots.apply(a, b).get(0), wanted);
        }
      }
    }
  }

  @Test
  void itMayHoldACheckpoint() {
    Fused slope =
        counted(x -> Grad.grad(Grad.<Tensor, Tensor>checkpoint(w -> w.square().sum()), x));
    check(slope.apply(of(1, 2)).get(0), 2, 4);
    check(slope.apply(of(3, 4)).get(0), 6, 8);
  }

  @Test
  void aCallThatRunsTheFunctionAfterAllDrawsAsItWouldUnfused() {
    List<List<Double>> drawn = new ArrayList<>();
    for (boolean fuses : new boolean[] {false, true}) {
      TensorRandom outer = TensorRandom.seeded(1);
      UnaryOperator<Tensor> noisy =
          x -> {
            Tensor sum = TensorRandom.seeded(7).uniform(FLOAT64, 1);
            for (long i = x.nonzero().get(0).size(); i > 0; i--) {
              sum = sum.add(outer.uniform(FLOAT64, 1));
            }
            return sum;
          };
      Fused fused = counted(noisy);
      drawn.add(
          Stream.of(of(1, 1, 0), of(1, 0, 0), of(1, 1, 1), of(1, 1, 0))
              .map(x -> (fuses ? fused.apply(x).get(0) : noisy.apply(x)).toDoubleArray()[0])
              .collect(Collectors.toList()));
    }
    assertThat(drawn.get(1)).isEqualTo(drawn.get(0));
  }

  @Test
  void itOutlivesItsScopeUntilItIsClosed() {
    Fused negated = Scope.call(() -> counted(Tensor::negative));
    Scope.run(() -> negated.apply(of(0)));
    check(negated.apply(of(1)).get(0), -1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> negated.apply(of(1), null))
        .withMessageContaining("null");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Fused.of(in -> null).apply())
        .withMessage("apply: the function's result is null");
    negated.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> negated.apply(of(1)))
        .withMessageContaining("the fused function is closed");
  }
}
