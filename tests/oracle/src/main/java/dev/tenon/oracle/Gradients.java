package dev.tenon.oracle;

import static dev.tenon.DType.FLOAT64;

import dev.tenon.Device;
import dev.tenon.Grad;
import dev.tenon.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Differentiates the function of a case, as the oracle's {@code judge.py} has PyTorch do. */
final class Gradients {
  private static final double STEP = 1e-6;

  /** What a central difference may be off by, as a share of the values that it compares. */
  private static final double TOLERANCE = 1e-6;

  private final UnaryOperator<List<Tensor>> function;

  Gradients(UnaryOperator<List<Tensor>> function) {
    this.function = function;
  }

  /** The gradient of the results times waves. */
  List<Tensor> first(List<Tensor> at) {
    return Grad.grad(x -> total(function.apply(x), 1), at);
  }

  /** The Hessian of {@link #curved}, times waves. */
  List<Tensor> second(List<Tensor> at) {
    return Grad.grad(x -> total(Grad.grad(this::curved, x), 2), at);
  }

  /** Not linear in the results, so that even the rule of a view gets a traced cotangent. */
  private Tensor curved(List<Tensor> x) {
    List<Tensor> results = function.apply(x);
    return total(
        results.stream().map(y -> y.square().divide(4).add(y)).collect(Collectors.toList()), 1);
  }

  /** Holds both orders to central differences, along a wave in each parameter in turn. */
  void checkByDifferences(List<Tensor> at) {
    List<Tensor> slopes = Grad.grad(this::curved, at);
    List<Tensor> bends = second(at);
    for (int i = 0; i < at.size(); i++) {
      Tensor along = wave(at.get(i), 0.3);
      List<Tensor> ahead = new ArrayList<>(at);
      List<Tensor> behind = new ArrayList<>(at);
      ahead.set(i, at.get(i).add(along.multiply(STEP)));
      behind.set(i, at.get(i).subtract(along.multiply(STEP)));
      compare("first", i, slopes.get(i).multiply(along), curved(ahead), curved(behind));
      compare(
          "second",
          i,
          bends.get(i).multiply(along),
          total(Grad.grad(this::curved, ahead), 2),
          total(Grad.grad(this::curved, behind), 2));
    }
  }

  private static void compare(
      String order, int parameter, Tensor terms, Tensor ahead, Tensor behind) {
    double found = terms.sum().doubleValue();
    double wanted = (ahead.doubleValue() - behind.doubleValue()) / (2 * STEP);
    double scale = 1 + terms.abs().sum().doubleValue() + Math.abs(ahead.doubleValue());
    if (!(Math.abs(found - wanted) <= TOLERANCE * scale)) {
      throw new AssertionError(
          order
              + " order, by parameter "
              + parameter
              + ": found "
              + found
              + ", but a difference gives "
              + wanted);
    }
  }

  private static Tensor total(List<Tensor> results, double phase) {
    Tensor total = Tensor.zeros(FLOAT64);
    for (int i = 0; i < results.size(); i++) {
      Tensor y = results.get(i);
      total = total.add(y.multiply(wave(y, phase + i)).sum().to(Device.cpu()));
    }
    return total;
  }

  private static Tensor wave(Tensor like, double phase) {
    Tensor angles = Tensor.arange(like.size()).multiply(1.7).add(phase);
    return angles.sin().reshape(like.shape()).to(like.device());
  }
}
