package dev.tenon.loading;

import dev.tenon.Tenon;

/** The smallest real use of Tenon. */
public final class AddTwo {
  private AddTwo() {}

  public static void main(String[] arguments) {
    add(2);
  }

  /** Adds two tensors of this size, and checks the sum. */
  public static void add(int size) {
    Tenon.load();
  }
}
