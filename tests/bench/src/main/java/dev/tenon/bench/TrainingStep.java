package dev.tenon.bench;

import dev.tenon.Conv;
import dev.tenon.DType;
import dev.tenon.Grad;
import dev.tenon.Nn;
import dev.tenon.Optimizer;
import dev.tenon.Pool;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/** A whole training step. {@code training.py} has the same models. */
final class TrainingStep {
  private static final long WIDTH = 384;
  private static final long HEADS = 12;

  private final Optimizer optimizer = Optimizer.adamW(1e-4);
  private final BiFunction<List<Tensor[]>, Tensor, Tensor> model;
  private final Tensor batch;
  private final Tensor labels;
  private Optimizer.State<List<Tensor[]>> state;

  /** Takes two steps at once, so that the loss that is compared depends on the updates. */
  TrainingStep(String name, Tensor[] inputs) {
    batch = inputs[0];
    labels = inputs[1];
    long[][] weights;
    if (name.equals("mlp")) {
      model = TrainingStep::mlp;
      weights = new long[][] {{512, 784}, {512, 512}, {10, 512}};
    } else if (name.equals("cnn")) {
      model = TrainingStep::cnn;
      weights = new long[][] {{32, 1, 3, 3}, {64, 32, 3, 3}, {128, 64 * 7 * 7}, {10, 128}};
    } else {
      model = TrainingStep::transformer;
      long[] square = {WIDTH, WIDTH};
      long[] norm = {WIDTH};
      weights =
          new long[][] {
            square,
            square,
            square,
            square,
            norm,
            {4 * WIDTH, WIDTH},
            {WIDTH, 4 * WIDTH},
            norm,
            {10, WIDTH}
          };
    }
    List<Tensor[]> layers = new ArrayList<>();
    long start = 0;
    for (long[] shape : weights) {
      long size = Arrays.stream(shape).reduce(1, Math::multiplyExact);
      Tensor cut = inputs[2].slice(0, start, start + size).reshape(shape);
      Tensor weight = cut.divide(Math.sqrt((double) size / shape[0]));
      layers.add(new Tensor[] {weight, Tensor.zeros(DType.FLOAT32, shape[0])});
      start += size;
    }
    state = optimizer.start(layers);
    // The state has copies.
    layers.forEach(layer -> Arrays.stream(layer).forEach(Tensor::close));
    run().close();
    run().close();
  }

  /** Returns the loss. */
  Tensor run() {
    try (var loss =
        Grad.valueAndGrad(
            p -> Nn.crossEntropy(model.apply(p, batch), labels), state.parameters())) {
      state = Scope.outside(() -> optimizer.stepInPlace(state, loss.grads()));
      return loss.value().copy();
    }
  }

  private static Tensor linear(Tensor x, Tensor[] layer) {
    return Nn.linear(x, layer[0], layer[1]);
  }

  private static Tensor norm(Tensor x, Tensor[] layer) {
    return Nn.layerNorm(x, layer[0], layer[1], 1e-5);
  }

  private static Tensor mlp(List<Tensor[]> p, Tensor x) {
    return linear(Nn.relu(linear(Nn.relu(linear(x, p.get(0))), p.get(1))), p.get(2));
  }

  private static Tensor cnn(List<Tensor[]> p, Tensor images) {
    Tensor x = images;
    for (Tensor[] layer : p.subList(0, 2)) {
      x =
          Nn.maxPool2d(
              Nn.relu(Nn.conv2d(x, layer[0], layer[1], Conv.defaults().padding(1))),
              Pool.window(2));
    }
    return linear(Nn.relu(linear(x.reshape(x.size(0), -1), p.get(2))), p.get(3));
  }

  private static Tensor transformer(List<Tensor[]> p, Tensor input) {
    Tensor[] heads = new Tensor[3];
    Arrays.setAll(
        heads,
        i ->
            linear(input, p.get(i))
                .reshape(input.size(0), input.size(1), HEADS, -1)
                .moveaxis(1, 2));
    Tensor mixed = Nn.attention(heads[0], heads[1], heads[2]).moveaxis(1, 2).reshape(input.shape());
    Tensor x = norm(linear(mixed, p.get(3)).add(input), p.get(4));
    x = norm(linear(Nn.gelu(linear(x, p.get(5))), p.get(6)).add(x), p.get(7));
    return linear(x.mean(1), p.get(8));
  }
}
