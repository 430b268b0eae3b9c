package dev.tenon.runtime;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.util.List;

final class Programs {
  private Programs() {}

  static Child program(Child jvm, Class<?> main, Object... arguments) {
    return jvm.classPath(Packaged.coreJar(), Packaged.nativeJar(), Packaged.programs())
        .args(main.getName())
        .args(arguments);
  }

  /** Runs a program to its end, and returns the lines that it printed. */
  static List<String> run(Child jvm, Class<?> main, Object... arguments) {
    return program(jvm, main, arguments).run().expectSuccess().out().lines().toList();
  }
}
