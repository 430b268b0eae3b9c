package dev.tenon.platforms;

import dev.tenon.Tenon;

/** Loads the library, and prints the names of Tenon's modules in this JVM. */
public final class Load {
  private Load() {}

  public static void main(String[] arguments) {
    Tenon.load();
    ModuleLayer.boot().modules().stream()
        .map(Module::getName)
        .filter(name -> name.startsWith("dev.tenon"))
        .forEach(System.out::println);
  }
}
