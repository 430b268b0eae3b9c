package dev.tenon.internal;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Locale;

/** Tenon's log: the {@code System.Logger} named {@code dev.tenon}, filtered by tenon.log. */
public final class Log {
  /** The levels, numbered as in Rust's {@code log} crate. */
  private static final List<String> NAMES =
      List.of("off", "error", "warn", "info", "debug", "trace");

  private static final int WARN = 2;
  private static final int INFO = 3;

  private static volatile int threshold = INFO;

  private Log() {}

  /** Reads {@code tenon.log}, and returns the most verbose level that the library should send. */
  public static int nativeLevel() {
    String value = Settings.get("tenon.log");
    String name = value == null ? "info" : value.strip().toLowerCase(Locale.ROOT);
    int level = NAMES.indexOf(name.equals("warning") ? "warn" : name);
    if (level < 0) {
      throw RuntimeSettings.invalid("tenon.log", "one of " + String.join(", ", NAMES));
    }
    threshold = level;
    return level;
  }

  /** Logs what the user should act on. */
  public static void warn(String message) {
    fromNative(WARN, message);
  }

  /** Logs what is normal, and shown only if the user asks Tenon or the logging system for it. */
  public static void detail(String message) {
    if (threshold > INFO) {
      fromNative(INFO + 1, message);
    } else if (threshold == INFO) {
      logger().log(Level.DEBUG, message);
    }
  }

  /** Logs a record with a level numbered as in Rust. */
  public static void fromNative(int number, String message) {
    if (number > threshold) {
      return;
    }
    Level level =
        List.of(Level.OFF, Level.ERROR, Level.WARNING, Level.INFO, Level.DEBUG, Level.TRACE)
            .get(number);
    Logger logger = logger();
    // Logging systems hide DEBUG by default, and tenon.log has asked for it in so many words.
    logger.log(number > INFO && !logger.isLoggable(level) ? Level.INFO : level, message);
  }

  // Not kept in a field: finding the logging system is slow, and most runs log nothing.
  private static Logger logger() {
    return System.getLogger("dev.tenon");
  }
}
