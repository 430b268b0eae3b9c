package dev.tenon.cudaresolve;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** Runs the step {@code doctor} with classes whose origin is a jar: URL, as in a nested jar. */
public final class Nested {
  private Nested() {}

  /** Takes the jars of the class path. */
  public static void main(String[] jars) throws Exception {
    URL[] urls = new URL[jars.length];
    for (int i = 0; i < jars.length; i++) {
      urls[i] = new URL("jar:" + Path.of(jars[i]).toUri() + "!/");
    }
    try (URLClassLoader loader = new URLClassLoader(urls, ClassLoader.getPlatformClassLoader())) {
      loader
          .loadClass("dev.tenon.cudaresolve.Steps")
          .getMethod("main", String[].class)
          .invoke(null, (Object) new String[] {"doctor"});
    }
  }
}
