package dev.tenon;

import dev.tenon.internal.Json;
import dev.tenon.internal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One cause in a {@link Report}: what is wrong, what that rests on, and how to mend it. */
public final class Finding {
  /** How much a finding matters. The gravest comes first. */
  public enum Severity {
    /** What was asked for can't work. */
    ERROR,
    /** It works, but probably not as intended. */
    WARNING,
    /** Worth knowing; nothing is wrong. */
    INFO;

    /** Returns the name that JSON uses, such as {@code error}. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private static final String SYSTEM_EVIDENCE = "system: ";

  private final String code;
  private final Severity severity;
  private final String summary;
  private final List<String> evidence;
  private final List<String> fixes;

  Finding(Map<String, @Nullable Object> json) {
    code = Json.string(json.get("code"), "code");
    severity = severityNamed(Json.string(json.get("severity"), "severity"));
    summary = Json.string(json.get("summary"), "summary");
    evidence = Json.strings(json.get("evidence"), "evidence");
    fixes = Json.strings(json.get("fixes"), "fixes");
  }

  private static Severity severityNamed(String name) {
    for (Severity severity : Severity.values()) {
      if (severity.toString().equals(name)) {
        return severity;
      }
    }
    throw new IllegalArgumentException(
        "severity must be error, warning or info, not " + Text.escape(name));
  }

  /** Returns the cause's stable name, such as {@code DRIVER_MISSING}. New codes may appear. */
  public String code() {
    return code;
  }

  /** Returns how much this finding matters. */
  public Severity severity() {
    return severity;
  }

  /** Returns one line that is enough to act on. Its wording may change between versions. */
  public String summary() {
    return summary;
  }

  /** Returns what was observed, each item in the form {@code label: text}. */
  public List<String> evidence() {
    return evidence;
  }

  /** Returns the ways to mend it, the best first. */
  public List<String> fixes() {
    return fixes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Finding)) {
      return false;
    }
    Finding that = (Finding) other;
    return code.equals(that.code)
        && severity == that.severity
        && summary.equals(that.summary)
        && evidence.equals(that.evidence)
        && fixes.equals(that.fixes);
  }

  @Override
  public int hashCode() {
    return Objects.hash(code, severity, summary, evidence, fixes);
  }

  /** Returns the summary and code on one line, then evidence and fixes, safe for a terminal. */
  @Override
  public String toString() {
    List<String> rows = new ArrayList<>();
    List<String> systemRows = new ArrayList<>();
    for (String row : evidence) {
      (row.startsWith(SYSTEM_EVIDENCE) ? systemRows : rows).add(row);
    }
    for (String fix : fixes) {
      rows.add("fix: " + fix);
    }
    rows.addAll(systemRows);
    String headline = Text.escape(summary + " [" + code + "]");
    return rows.isEmpty() ? headline : headline + "\n" + Text.table("  ", rows);
  }
}
