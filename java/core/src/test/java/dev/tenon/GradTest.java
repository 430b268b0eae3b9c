package dev.tenon;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How {@link Grad} is used. The oracle holds each op's rule to PyTorch's. */
class GradTest {
  private static Tensor of(double... values) {
    return Tensor.of(values);
  }

  private static void check(Tensor found, double... wanted) {
    assertThat(found.toDoubleArray()).containsExactly(wanted, within(1e-12));
  }

  @Test
  void gradientsAreNestedAsTheParametersAre() {
    Map<String, List<Tensor[]>> parameters = new TreeMap<>(Comparator.reverseOrder());
    Tensor twice = of(3);
    parameters.put("a", List.<Tensor[]>of(new Tensor[] {twice, null, twice}));
    parameters.put("unused", List.<Tensor[]>of(new Tensor[] {Tensor.ones(FLOAT32, 2, 1)}));

    var result =
        Grad.valueAndGrad(
            p -> p.get("a").get(0)[0].square().multiply(p.get("a").get(0)[2]), parameters);

    check(result.value(), 27);
    assertThat(result.grads().keySet()).containsExactly("unused", "a");
    Tensor[] grads = result.grads().get("a").get(0);
    check(grads[0], 18);
    assertThat(grads[1]).isNull();
    check(grads[2], 9);
    Tensor unused = result.grads().get("unused").get(0)[0];
    assertThat(unused.dtype()).isEqualTo(FLOAT32);
    assertThat(unused.arrayEqual(Tensor.zeros(FLOAT32, 2, 1))).isTrue();
  }

  @Test
  void branchesAndLoopsOnValuesWork() {
    Function<Tensor, Tensor> halved =
        x -> {
          Tensor y = x;
          while (y.doubleValue() > 1) {
            y = y.divide(2);
          }
          return y;
        };
    check(Grad.grad(halved, of(5)), 0.125);
    check(Grad.grad(halved, of(0.5)), 1);
    check(Grad.grad(x -> of(7), of(1, 2)), 0, 0);
  }

  @Test
  void aGradientCanBeDifferentiatedAgainAndAgain() {
    Function<Tensor, Tensor> f = x -> x.pow(5);
    for (double wanted : new double[] {80, 160, 240, 240, 120, 0}) {
      Function<Tensor, Tensor> lower = f;
      f = x -> Grad.grad(lower, x);
      check(f.apply(of(2)), wanted);
    }
  }

  @Test
  void anInnerGradientDoesNotMistakeAnOuterParameterForItsOwn() {
    // d/dx (x * d/dy (x + y)) is 1, and d/dx (d/dy (x * y * y) at y = x) is 4x.
    check(Grad.grad(x -> x.multiply(Grad.grad(y -> x.add(y), x)), of(3)), 1);
    check(Grad.grad(x -> Grad.grad(y -> x.multiply(y).multiply(y), x), of(3)), 12);
    check(Grad.grad(x -> Grad.grad(y -> x.stopGradient().multiply(y), x), of(3)), 0);
  }

  @Test
  void nestingWithoutEndIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> nested(of(1), 40))
        .withMessageContaining("more than 16 gradients are nested");
  }

  private static Tensor nested(Tensor x, int depth) {
    return depth == 0 ? x.sin() : Grad.valueAndGrad(y -> nested(y, depth - 1), x).value();
  }

  @Test
  void extraOutputsAreKeptAndAreStillTracedFromOutside() {
    var result =
        Grad.valueAndGradWithAux(
            x -> Grad.withAux(x.sum(), Map.of("twice", x.multiply(2))), of(1, 2));
    check(result.grads(), 1, 1);
    result.close();
    check(result.aux().get("twice"), 2, 4);

    check(
        Grad.grad(x -> Grad.valueAndGradWithAux(y -> Grad.withAux(y, y.square()), x).aux(), of(3)),
        6);
  }

  @Test
  void aPullbackGivesEachRowOfTheJacobian() {
    var pullback =
        Scope.call(() -> Grad.vjp(x -> List.of(x.square(), x.prod(), x.argmax()), of(2, 3)));
    check(pullback.value().get(0), 4, 9);
    Tensor none = Tensor.scalar(0.0);
    check(pullback.apply(List.of(of(0, 1), none, none)), 0, 6);
    check(pullback.apply(Arrays.asList(null, Tensor.scalar(1.0), null)), 3, 2);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> pullback.apply(List.of(of(1), none, none)))
        .withMessage("vjp: the cotangent at 0 must have shape [2], but has [1]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pullback.apply(List.of(none)))
        .withMessage("vjp: the cotangent must be a list of 3, but is a list of 1");
    pullback.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> pullback.apply(List.of(of(0, 1), none, none)))
        .withMessageContaining("the pullback is closed");
  }

  @Test
  void aRuleOfOnesOwnReplacesTheFunctionsAtEveryOrder() {
    // Java computes this, so no tape could see it.
    Function<Tensor, Tensor> exp =
        Grad.withRule(x -> of(Math.exp(x.doubleValue())), (x, y, g) -> g.multiply(y));
    check(Grad.grad(exp, of(1)), Math.E);
    check(Grad.grad(x -> Grad.grad(y -> exp.apply(y.multiply(2)), x), of(0)), 4);

    Function<List<Tensor>, Tensor> first =
        Grad.withRule(x -> x.get(0).multiply(x.get(1)), (x, y, g) -> Arrays.asList(g, null));
    List<Tensor> grads = Grad.grad(first, List.of(of(2), of(3)));
    check(grads.get(0), 1);
    check(grads.get(1), 0);
  }

  @Test
  void aRuleMayUseWhatTheFunctionMade() {
    Function<Tensor, Tensor> f =
        x -> {
          Tensor three = of(3);
          return Grad.<Tensor, Tensor>withRule(y -> y, (y, z, g) -> g.multiply(three))
              .apply(x)
              .square();
        };
    check(Grad.grad(f, of(1)), 6);
    check(Grad.grad(x -> Grad.grad(f, x), of(1)), 18);
    check(Scope.call(() -> Grad.vjp(f, of(1)).apply(of(1))), 6);
  }

  @Test
  void aRuleThatGivesTheWrongThingIsNamed() {
    Function<Tensor, Tensor> wrong = Grad.withRule(Tensor::sum, (x, y, g) -> g);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(wrong, of(1, 2)))
        .withMessage("withRule: the rule's result must have shape [2], but has []");

    Function<Map<String, Tensor>, Tensor> forgetful =
        Grad.withRule(x -> x.get("a").add(x.get("b")), (x, y, g) -> Map.of("a", g));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(forgetful, Map.of("a", of(1), "b", of(2))))
        .withMessage("withRule: the rule's result at b is missing");
  }

  @Test
  void aCheckpointGivesTheSameGradientWithTheSameDropout() {
    Tensor at = TensorRandom.seeded(0).normal(FLOAT64, 200);
    Function<Boolean, Tensor> gradient =
        recomputes -> {
          TensorRandom random = TensorRandom.seeded(1);
          Function<Tensor, Tensor> plain = x -> Nn.dropout(x.tanh(), 0.5, random).add(x);
          Function<Tensor, Tensor> block = recomputes ? Grad.checkpoint(plain) : plain;
          Function<Tensor, Tensor> two =
              recomputes ? Grad.checkpoint(block.andThen(block)) : block.andThen(block);
          Function<Tensor, Tensor> loss = two.andThen(block).andThen(Tensor::sum);
          return Grad.grad(x -> Grad.grad(loss, x).square().sum(), at)
              .add(random.uniform(FLOAT64, 200));
        };
    assertThat(gradient.apply(true).allClose(gradient.apply(false), 1e-12, 1e-12)).isTrue();
  }

  @Test
  void anUnusedResultOrArgumentOfACheckpointSpoilsNothing() {
    Function<Tensor, List<Tensor>> two = Grad.checkpoint(x -> List.of(x.multiply(2), x.sqrt()));
    check(Grad.grad(x -> two.apply(x).get(0).sum(), of(0, 1)), 2, 2);
    Function<List<Tensor>, Tensor> first = Grad.checkpoint(x -> x.get(0).multiply(2));
    check(Grad.grad(x -> first.apply(List.of(x, x.sqrt())).sum(), of(0, 1)), 2, 2);
  }

  @Test
  void aCheckpointThatDoesOtherwiseTheSecondTimeIsRefused() {
    int[] runs = {0};
    assertThatIllegalStateException()
        .isThrownBy(() -> Grad.grad(Grad.checkpoint(x -> x.multiply(++runs[0])), of(1)))
        .withMessageContaining("differs in its second run");
    TensorRandom random = TensorRandom.seeded(0);
    Function<Tensor, Tensor> drawsOnce =
        x -> runs[0]++ == 2 ? x.add(random.uniform(FLOAT64).multiply(0)) : x;
    assertThatIllegalStateException()
        .isThrownBy(() -> Grad.grad(Grad.checkpoint(drawsOnce), of(1)))
        .withMessageContaining("drew fewer random tensors");
  }

  private static Tensor scaledInAScope(Tensor x) {
    return Scope.call(
        () -> {
          Tensor three = of(3);
          return Grad.checkpoint((Tensor y) -> y.square().multiply(three)).apply(x);
        });
  }

  @Test
  void aCheckpointMayCaptureAConstantOfAnInnerScope() {
    check(Grad.grad(GradTest::scaledInAScope, of(2)), 12);
    check(Grad.grad(x -> Grad.grad(Grad.checkpoint(GradTest::scaledInAScope), x), of(2)), 6);
    Function<Tensor, Tensor> aside =
        x -> Grad.valueAndGradWithAux(y -> Grad.withAux(y, scaledInAScope(x)), of(1)).aux();
    check(Grad.grad(aside, of(2)), 12);

    Tensor at = of(2);
    long before = Await.settledMemory().liveTensors();
    try (var pullback = Scope.call(() -> Grad.vjp(GradTest::scaledInAScope, at));
        Tensor slope = pullback.apply(at)) {
      check(slope, 24);
    }
    assertThat(Tenon.memory().liveTensors()).isEqualTo(before);
    at.close();
  }

  @Test
  void aNestedGradientFreesWhatItMade() {
    Function<Tensor, Tensor> chain =
        x -> IntStream.range(0, 20).boxed().reduce(x, (y, i) -> y.add(1), (a, b) -> a).sum();
    assertThat(heldWithin(x -> Grad.grad(chain, x), Tensor.ones(FLOAT32, 1 << 18)))
        .isLessThan(2 << 20);
  }

  @Test
  void aHiddenValueHasNoEffectHoweverLarge() {
    Tensor keys = of(1, 2, 3).reshape(3, 1);
    Function<Double, Tensor> slopes =
        hidden -> {
          Tensor values = of(1, 1, 2, 2, hidden, hidden).reshape(3, 2);
          Function<List<Tensor>, Tensor> f =
              p -> Nn.attention(p.get(0), keys, values, Attention.defaults().mask(p.get(1))).sum();
          Tensor mask = of(0, 0, Double.NEGATIVE_INFINITY).reshape(1, 3);
          Tensor query = of(1).reshape(1, 1);
          Function<Tensor, Tensor> g = q -> f.apply(List.of(q, mask));
          List<Tensor> all = new ArrayList<>(Grad.grad(f, List.of(query, mask)));
          all.add(Grad.grad(q -> Grad.grad(g, q), query));
          return Tensor.concat(all, 1);
        };
    check(slopes.apply(Double.MAX_VALUE), slopes.apply(0.0).toDoubleArray());
  }

  @Test
  void aCheckpointHoldsNothingOfItsInside() {
    Tensor at = Tensor.ones(FLOAT32, 1 << 18);
    Function<Tensor, Tensor> deep =
        x ->
            Scope.call(
                () -> IntStream.range(0, 20).boxed().reduce(x, (y, i) -> y.sin(), (a, b) -> a));
    assertThat(heldWithin(deep, at)).isGreaterThan(19 << 20);
    assertThat(heldWithin(Grad.checkpoint(deep), at)).isLessThan(2 << 20);
  }

  private static long heldWithin(Function<Tensor, Tensor> block, Tensor at) {
    long before = Await.settledMemory().bytesHeld();
    Function<Tensor, Grad.WithAux<Long>> f =
        x -> Grad.withAux(block.apply(x).sum(), Tenon.memory().bytesHeld());
    try (var result = Grad.valueAndGradWithAux(f, at)) {
      return result.aux() - before;
    }
  }

  @Test
  void aTracedTensorThatIsNoArgumentOfACheckpointIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> Grad.grad(w -> Grad.checkpoint((Tensor x) -> x.multiply(w)).apply(of(2)), of(3)))
        .withMessageContainingAll("checkpoint: ", "pass that tensor as an argument");
  }

  @Test
  void whatHasNoGradientIsNamed() {
    Tensor tall = TensorRandom.seeded(1).normal(FLOAT64, 3, 2);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(a -> Linalg.qrComplete(a).q().sum(), tall))
        .withMessageContainingAll("qrComplete", "has no gradient");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(a -> Linalg.svd(a).u().sum(), tall))
        .withMessageContaining("use svdReduced");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(a -> Linalg.slogdet(a).logabsdet(), Tensor.ones(FLOAT64, 2, 2)))
        .withMessage("grad: slogdet has no gradient here: the matrix is singular");
  }

  @Test
  void eachMistakeIsNamedAndLeaksNothing() {
    Tensor x = Tensor.ones(FLOAT32, 1 << 16);
    Map<String, List<Tensor>> integers = Map.of("layers", List.of(x, Tensor.arange(3)));
    List<Object> circle = new ArrayList<>();
    circle.add(circle);
    RuntimeException own = new ArithmeticException("mine");
    Function<Tensor, Tensor> throwing =
        Grad.withRule(
            y -> y,
            (y, z, g) -> {
              throw own;
            });
    TensorMemory before = Await.settledMemory();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(Tensor::exp, x))
        .withMessageContaining("must give one float, but gave float32[65536]; reduce it");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(y -> y.exp().argmax(), x))
        .withMessageContaining("int64[]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(y -> null, x))
        .withMessage("grad: the function's result is null");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(p -> x, integers))
        .withMessageContaining("the parameter at layers.1 is int64");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(p -> x, Map.of("rate", 0.1)))
        .withMessageContaining("the parameter at rate is a java.lang.Double");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Grad.grad(p -> x, circle))
        .withMessageContaining("holds itself");
    try (TensorBuilder builder = Tensor.builder(FLOAT32, x.size())) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Grad.grad(y -> builder.put(0, y).build().sum(), x))
          .withMessageContaining("a TensorBuilder has no gradient");
    }
    assertThatThrownBy(
            () ->
                Grad.grad(
                    y -> {
                      Scope.open();
                      y.exp().sin();
                      throw own;
                    },
                    x))
        .isSameAs(own);
    assertThatThrownBy(() -> Grad.grad(y -> throwing.apply(y.exp()).sin().sum(), x)).isSameAs(own);
    Grad.valueAndGrad(y -> y.exp().sin().sum(), x).close();

    assertThat(Tenon.memory().bytesHeld()).isEqualTo(before.bytesHeld());
    assertThat(Tenon.memory().liveTensors()).isEqualTo(before.liveTensors());
    List.of(x, integers.get("layers").get(1)).forEach(Tensor::close);
  }

  @Test
  void aTensorThatEscapesIsClosedOrPlain() {
    List<Tensor> escaped = new ArrayList<>();
    Tensor at = Tensor.ones(FLOAT64, 1 << 16);
    long before = Await.settledMemory().bytesHeld();
    Grad.grad(
            x -> {
              escaped.add(x.add(1));
              escaped.add(Scope.outside(() -> Scope.call(() -> x.exp().log().sum())));
              return x.sum();
            },
            at)
        .close();

    assertThatIllegalStateException()
        .isThrownBy(escaped.get(0)::exp)
        .withMessageContaining("A function given to Grad has a scope of its own");
    assertThat(Tenon.memory().bytesHeld() - before).isLessThan(1000);
    check(Grad.grad(y -> y.multiply(escaped.get(1)), of(1)), 1 << 16);
    check(Grad.grad(Tensor::square, escaped.get(1)), 2 << 16);
    at.close();
  }

  @Test
  void closingWhatTheGradientNeedsDoesNoHarm() {
    try (Scope outer = Scope.open()) {
      Tensor slope =
          Grad.grad(
              x -> {
                Tensor y = Scope.call(() -> x.square().square());
                x.close();
                outer.retainOnly();
                return y;
              },
              of(2));
      check(slope, 32);
    }
  }

  @Test
  void theFunctionMayUseOtherThreads() {
    Function<Tensor, Tensor> f =
        x -> {
          var parts =
              IntStream.range(0, 50)
                  .mapToObj(i -> CompletableFuture.supplyAsync(() -> x.multiply(i)))
                  .collect(Collectors.toList());
          return parts.stream().map(CompletableFuture::join).reduce(Tensor::add).orElseThrow();
        };
    check(Grad.grad(f, of(1)), 49 * 25);
  }

  @Test
  void aMillionOpsOverflowNoStack() throws InterruptedException {
    double[] slope = new double[1];
    Function<Tensor, Tensor> chain =
        x -> {
          Tensor y = x.copy();
          for (int i = 0; i < 500_000; i++) {
            try (Tensor old = y;
                Tensor sum = old.add(x)) {
              y = sum.abs();
            }
          }
          return y;
        };
    Thread thread =
        new Thread(
            null, () -> slope[0] = Grad.grad(chain, of(1)).doubleValue(), "small stack", 256 << 10);
    thread.start();
    thread.join();
    assertThat(slope[0]).isEqualTo(500_001);
  }

  @Test
  void aLoopOverManyRowsWritesEachOnce() {
    // With a whole gradient for each row, this would write 16 TB.
    Tensor rows = Tensor.ones(FLOAT32, 100_000, 200);
    Tensor grads =
        Grad.grad(
            x -> Tensor.stack(x.unstack(0), 0).sum().add(Tensor.stack(picks(x), 0).sum()), rows);
    assertThat(grads.min().doubleValue()).isEqualTo(2);
    assertThat(grads.max().doubleValue()).isEqualTo(2);
  }

  private static List<Tensor> picks(Tensor table) {
    List<Tensor> rows = new ArrayList<>();
    for (long row = 0; row < table.size(0); row++) {
      rows.add(Nn.embedding(Tensor.scalar(row), table));
    }
    return rows;
  }
}
