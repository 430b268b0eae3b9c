package dev.tenon.testing;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The files that the build hands to a suite, as system properties named {@code tenon.test.*}. */
public final class Packaged {
  private Packaged() {}

  /** The root of the checkout. */
  public static Path root() {
    return path("root");
  }

  public static Path coreJar() {
    return path("coreJar");
  }

  /** This host's native jar. */
  public static Path nativeJar() {
    return path("nativeJar");
  }

  /** A cross-built native jar, which the suite must list under {@code crossJars}. */
  public static Path nativeJar(String classifier) {
    return paths("crossJars").stream()
        .filter(jar -> jar.toString().endsWith("-" + classifier + ".jar"))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("the suite's crossJars lack " + classifier));
  }

  /** This host's library, outside any jar. */
  public static Path library() {
    return path("library");
  }

  /** The runnable tenon.jar. */
  public static Path distJar() {
    return path("distJar");
  }

  /** A jar of the suite's own src/main: the programs for its child JVMs. */
  public static Path programs() {
    return path("programs");
  }

  /** The file in the property {@code tenon.test.NAME}. */
  public static Path path(String name) {
    return paths(name).get(0);
  }

  /** The files in the property {@code tenon.test.NAME}. */
  public static List<Path> paths(String name) {
    String value = System.getProperty("tenon.test." + name);
    if (value == null) {
      throw new IllegalStateException(
          "tenon.test." + name + " is not set: run this test through ./dev");
    }
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(value)
        .map(Path::of)
        .collect(Collectors.toList());
  }
}
