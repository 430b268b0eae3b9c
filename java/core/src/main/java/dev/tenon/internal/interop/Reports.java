package dev.tenon.internal.interop;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.Report;
import dev.tenon.internal.Json;
import dev.tenon.internal.explain.Logs;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reports, for the Clojure API. */
public final class Reports {
  private Reports() {}

  /** Explains a pasted stack trace or log, as {@code explain -} does. */
  public static Report ofLog(String text) throws IOException {
    return Logs.explain(new ByteArrayInputStream(text.getBytes(UTF_8)));
  }

  /** Returns the maps and lists that the report's JSON holds. */
  public static @Nullable Object data(Report report) {
    return Json.parse(report.toJson());
  }
}
