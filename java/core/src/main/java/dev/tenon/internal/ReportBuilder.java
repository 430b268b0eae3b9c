package dev.tenon.internal;

import dev.tenon.Report;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes a report in Java, or merges several. */
public final class ReportBuilder {
  private final List<@Nullable Object> findings = new ArrayList<>();
  private final List<String> overview = new ArrayList<>();
  private final Map<String, @Nullable Object> details = new LinkedHashMap<>();

  /** Starts an empty report. */
  public ReportBuilder() {}

  /** Adds a finding. */
  public ReportBuilder add(FindingBuilder finding) {
    findings.add(finding.toJson());
    return this;
  }

  /** Adds another report's findings, overview and further fields. */
  public ReportBuilder addAll(Report report) {
    Map<String, @Nullable Object> fields = Json.object(Json.parse(report.toJson()), "a report");
    fields.remove("schema");
    findings.addAll(Json.array(fields.remove("findings"), "findings"));
    if (fields.containsKey("overview")) {
      overview.addAll(Json.strings(fields.remove("overview"), "overview"));
    }
    details.putAll(fields);
    return this;
  }

  /** Adds a row to the table that the text form shows above the findings. The label is one word. */
  public ReportBuilder overview(String label, @Nullable Object text) {
    overview.add(label + ": " + text);
    return this;
  }

  /** Sets a top-level field of the JSON form, to anything that {@link Json#write} takes. */
  public ReportBuilder put(String name, @Nullable Object value) {
    details.put(name, value);
    return this;
  }

  /** Returns the report. */
  public Report build() {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    fields.put("schema", 1);
    fields.put("findings", findings);
    if (!overview.isEmpty()) {
      fields.put("overview", overview);
    }
    fields.putAll(details);
    return Report.fromJson(Json.write(fields));
  }
}
