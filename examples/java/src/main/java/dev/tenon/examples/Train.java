package dev.tenon.examples;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.INT64;

import dev.tenon.Grad;
import dev.tenon.Nn;
import dev.tenon.Optimizer;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.util.List;
import java.util.Locale;

/** Trains a network with one hidden layer to tell the inside of a circle from the outside. */
public final class Train {
  private static final int POINTS = 512;
  private static final int HIDDEN = 32;
  private static final int STEPS = 500;
  private static final double RATE = 0.5;

  private Train() {}

  /** Prints the loss as it falls, and then the accuracy on points that the network hasn't seen. */
  public static void main(String[] args) {
    Scope.run(Train::train);
  }

  private static void train() {
    TensorRandom random = TensorRandom.seeded(1);
    Tensor x = points(random);
    Tensor labels = insideCircle(x);
    List<Tensor> initial =
        List.of(
            random.normal(FLOAT32, 2, HIDDEN),
            Tensor.zeros(FLOAT32, HIDDEN),
            random.normal(FLOAT32, HIDDEN, 2).divide(Math.sqrt(HIDDEN)),
            Tensor.zeros(FLOAT32, 2));
    Optimizer sgd = Optimizer.sgd(RATE);
    Optimizer.State<List<Tensor>> state = sgd.start(initial);

    for (int step = 0; step <= STEPS; step++) {
      // Each step frees the old state and the gradients.
      try (var old = state;
          var loss =
              Grad.valueAndGrad(p -> Nn.crossEntropy(logits(p, x), labels), old.parameters())) {
        if (step % 100 == 0) {
          System.out.printf(
              Locale.ROOT, "loss at step %d: %.4f%n", step, loss.value().doubleValue());
        }
        state = sgd.step(old, loss.grads());
      }
    }

    Tensor unseen = points(random);
    Tensor guesses = logits(state.parameters(), unseen).argmax(-1);
    double accuracy = guesses.equal(insideCircle(unseen)).mean().doubleValue();
    System.out.printf(Locale.ROOT, "accuracy: %.4f%n", accuracy);
  }

  private static Tensor points(TensorRandom random) {
    return random.uniform(FLOAT32, POINTS, 2).multiply(2).subtract(1);
  }

  /** The circle covers half of the square, so guessing gets half of the labels right. */
  private static Tensor insideCircle(Tensor points) {
    return points.square().sum(-1).less(2 / Math.PI).astype(INT64);
  }

  private static Tensor logits(List<Tensor> p, Tensor x) {
    Tensor hidden = Nn.relu(x.matmul(p.get(0)).add(p.get(1)));
    return hidden.matmul(p.get(2)).add(p.get(3));
  }
}
