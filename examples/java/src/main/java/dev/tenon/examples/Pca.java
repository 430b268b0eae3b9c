package dev.tenon.examples;

import static dev.tenon.DType.FLOAT64;

import dev.tenon.Linalg;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.util.Locale;

/** Principal component regression: finds the main directions of some data, and fits a target. */
public final class Pca {
  private static final int SAMPLES = 500;
  private static final int FEATURES = 8;
  private static final int COMPONENTS = 2;

  private Pca() {}

  /** Prints how much of the data two components explain, and how well they predict the target. */
  public static void main(String[] args) {
    Scope.run(Pca::analyse);
  }

  private static void analyse() {
    // Eight noisy measurements of two hidden causes, on which the target depends too.
    TensorRandom random = TensorRandom.seeded(1);
    Tensor causes = random.normal(FLOAT64, SAMPLES, COMPONENTS);
    Tensor noise = random.normal(FLOAT64, SAMPLES, FEATURES).multiply(0.05);
    Tensor data = causes.matmul(random.normal(FLOAT64, COMPONENTS, FEATURES)).add(noise).add(10);
    Tensor target = causes.matmul(Tensor.of(new double[] {3, -2})).add(5);

    Tensor centred = data.subtract(data.mean(0));
    Linalg.Svd svd = Linalg.svdReduced(centred);
    Tensor variances = svd.s().square();
    Tensor explained = variances.slice(0, 0, COMPONENTS).sum().divide(variances.sum());
    Tensor scores = centred.matmul(svd.vh().slice(0, 0, COMPONENTS).matrixTranspose());

    Tensor centredTarget = target.subtract(target.mean());
    Tensor coefficients = Linalg.lstsq(scores, centredTarget);
    Tensor residuals = centredTarget.subtract(scores.matmul(coefficients));
    double fit = 1 - residuals.var().divide(target.var()).doubleValue();

    System.out.printf(Locale.ROOT, "variance explained: %.4f%n", explained.doubleValue());
    System.out.printf(Locale.ROOT, "R squared: %.4f%n", fit);
  }
}
