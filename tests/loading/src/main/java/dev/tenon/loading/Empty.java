package dev.tenon.loading;

/** What the JVM costs by itself. */
public final class Empty {
  private Empty() {}

  public static void main(String[] arguments) {}
}
