package dev.tenon.internal;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Tenon's settings: each is a system property, or else the same name as an environment variable.
 */
public final class Settings {
  private Settings() {}

  /** Reads a setting anew. An empty value counts as none, as scripts often leave one behind. */
  public static @Nullable String get(String name) {
    String value = System.getProperty(name);
    if (value == null) {
      value = System.getenv(variable(name));
    }
    return value == null || value.isEmpty() ? null : value;
  }

  /** Names a setting as the user spelled it, for an error about its value. */
  public static String source(String name) {
    boolean fromEnvironment =
        System.getProperty(name) == null && System.getenv(variable(name)) != null;
    return fromEnvironment ? variable(name) : name;
  }

  private static String variable(String name) {
    return name.toUpperCase(Locale.ROOT).replace('.', '_');
  }
}
