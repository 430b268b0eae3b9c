package dev.tenon.internal.cli;

import java.lang.reflect.InvocationTargetException;

/**
 * The runnable jar's entry point: Java 8 bytecode, so that an old JVM can be told what is wrong.
 */
public final class Launcher {
  private static final int OLDEST_JAVA = 11;

  private Launcher() {}

  /** Runs the command line, if this JVM can. */
  public static void main(String[] arguments) throws Throwable {
    String version = System.getProperty("java.specification.version");
    if (version.startsWith("1.") || Integer.parseInt(version) < OLDEST_JAVA) {
      System.err.println(
          "Tenon needs Java "
              + OLDEST_JAVA
              + " or later, but this is Java "
              + System.getProperty("java.version")
              + " in "
              + System.getProperty("java.home"));
      System.exit(1);
    }
    try {
      Class.forName(Launcher.class.getPackage().getName() + ".Main")
          .getMethod("main", String[].class)
          .invoke(null, (Object) arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() == null ? e : e.getCause();
    }
  }
}
