package dev.tenon.examples;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.INT64;

import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.util.Locale;

/**
 * Trains a network with one hidden layer to tell the inside of a circle from the outside. Tenon has
 * no automatic differentiation, so the gradients are written out.
 */
public final class Train {
  private static final int POINTS = 512;
  private static final int HIDDEN = 32;
  private static final int STEPS = 500;
  private static final double RATE = 0.5;

  private Train() {}

  /** Prints the loss as it falls, and then the accuracy on points that the network hasn't seen. */
  public static void main(String[] args) {
    try (Scope scope = Scope.open()) {
      TensorRandom random = TensorRandom.seeded(1);
      Tensor x = points(random);
      Tensor labels = insideCircle(x);
      Tensor w1 = random.normal(FLOAT32, 2, HIDDEN);
      Tensor b1 = Tensor.zeros(FLOAT32, HIDDEN);
      Tensor w2 = random.normal(FLOAT32, HIDDEN, 2).divide(Math.sqrt(HIDDEN));
      Tensor b2 = Tensor.zeros(FLOAT32, 2);

      for (int step = 0; step <= STEPS; step++) {
        Tensor hidden = Nn.relu(x.matmul(w1).add(b1));
        Tensor logits = hidden.matmul(w2).add(b2);
        if (step % 100 == 0) {
          double loss = Nn.crossEntropy(logits, labels).doubleValue();
          System.out.printf(Locale.ROOT, "loss at step %d: %.4f%n", step, loss);
        }

        Tensor dLogits = Nn.softmax(logits, -1).subtract(labels.oneHot(2, FLOAT32)).divide(POINTS);
        Tensor dHidden = dLogits.matmul(w2.matrixTranspose()).multiply(hidden.greater(0));
        w2 = descend(w2, hidden.matrixTranspose().matmul(dLogits));
        b2 = descend(b2, dLogits.sum(0));
        w1 = descend(w1, x.matrixTranspose().matmul(dHidden));
        b1 = descend(b1, dHidden.sum(0));

        scope.retainOnly(x, labels, w1, b1, w2, b2); // Frees this step's other tensors.
      }

      Tensor unseen = points(random);
      Tensor guesses = Nn.relu(unseen.matmul(w1).add(b1)).matmul(w2).add(b2).argmax(-1);
      double accuracy = guesses.equal(insideCircle(unseen)).mean().doubleValue();
      System.out.printf(Locale.ROOT, "accuracy: %.4f%n", accuracy);
    }
  }

  private static Tensor points(TensorRandom random) {
    return random.uniform(FLOAT32, POINTS, 2).multiply(2).subtract(1);
  }

  /** The circle covers half of the square, so guessing gets half of the labels right. */
  private static Tensor insideCircle(Tensor points) {
    return points.square().sum(-1).less(2 / Math.PI).astype(INT64);
  }

  private static Tensor descend(Tensor parameter, Tensor gradient) {
    return parameter.subtract(gradient.multiply(RATE));
  }
}
