package dev.tenon.examples;

import dev.tenon.Device;
import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tensor;

/** A first program: one dense layer and a softmax, on the GPU if there is one. */
public final class QuickStart {
  private QuickStart() {}

  /** Prints each sample's class probabilities, and its likeliest class. */
  @SuppressWarnings("try") // The scope works without being named.
  public static void main(String[] args) {
    Device device = Device.best();
    try (Scope scope = Scope.open()) {
      Tensor samples = Tensor.of(new float[] {1, 0, 0, 1, -1, -1}, 3, 2).to(device);
      Tensor weights = Tensor.of(new float[] {2, 0, -1, 0, 2, -1}, 2, 3).to(device);
      Tensor probabilities = Nn.softmax(samples.matmul(weights).add(1), -1);

      System.out.println("Probabilities, computed on " + device + ":");
      System.out.println(probabilities);
      System.out.println("Likeliest classes:");
      System.out.println(probabilities.argmax(-1));
    } // Every tensor is freed here.
  }
}
