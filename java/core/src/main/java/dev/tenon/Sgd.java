package dev.tenon;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** SGD's update of one parameter, as PyTorch defines it, in one pass over memory. */
final class Sgd {
  /** By whether there is a decay, and whether the momentum is Nesterov's. */
  private static final Map<List<Boolean>, Fused> UPDATES = new ConcurrentHashMap<>();

  private Sgd() {}

  /** {@code row} is the parameter, and its velocity if it has one. So is the result. */
  static List<Tensor> update(
      List<Tensor> row, Tensor g, double rate, double momentum, boolean nesterov, double decay) {
    Tensor x = row.get(0);
    List<Tensor> inputs = new ArrayList<>(List.of(g));
    // As inputs, these can follow a schedule with no new trace.
    for (double number : new double[] {rate, momentum, decay}) {
      inputs.add(Ops.full(x.device(), x.dtype().widened(), new long[0], Scalar.of(number)));
    }
    inputs.addAll(row);
    boolean decays = decay != 0;
    return UPDATES
        .computeIfAbsent(
            List.of(decays, nesterov), kind -> Fused.of(in -> step(in, decays, nesterov)))
        .apply(inputs.toArray(new Tensor[0]));
  }

  private static List<Tensor> step(List<Tensor> in, boolean decays, boolean nesterov) {
    Tensor rate = in.get(1);
    Tensor momentum = in.get(2);
    Tensor parameter = in.get(4);
    Tensor x = parameter.astype(rate.dtype());
    Tensor direction = in.get(0).astype(rate.dtype());
    if (decays) {
      direction = direction.add(x.multiply(in.get(3)));
    }
    List<Tensor> row = new ArrayList<>();
    for (Tensor old : in.subList(5, in.size())) {
      Tensor velocity = old.multiply(momentum).add(direction);
      direction = nesterov ? direction.add(velocity.multiply(momentum)) : velocity;
      row.add(velocity);
    }
    row.add(0, x.subtract(direction.multiply(rate)).astype(parameter.dtype()));
    return row;
  }
}
