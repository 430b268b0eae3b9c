package dev.tenon.internal.explain;

import dev.tenon.Finding.Severity;
import dev.tenon.Report;
import dev.tenon.internal.Codes;
import dev.tenon.internal.FindingBuilder;
import dev.tenon.internal.ReportBuilder;
import dev.tenon.internal.jni.ExplainNatives;
import dev.tenon.internal.load.NativeLoader;
import java.io.IOException;
import java.io.InputStream;

/** Explains a log from any machine, by its text alone. */
public final class Logs {
  private static final int LONGEST_LOG = 16 << 20;

  private Logs() {}

  /** Explains what is left of a stream. */
  public static Report explain(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(LONGEST_LOG);
    NativeLoader.ensureLoaded();
    Report report = Report.fromJson(ExplainNatives.explainLog(bytes));
    if (bytes.length < LONGEST_LOG || in.read() < 0) {
      return report;
    }
    String summary = "only the first " + (LONGEST_LOG >> 20) + " MB of the text were read";
    String fix = "give the part around the failure";
    ReportBuilder whole = new ReportBuilder();
    if (report.hasErrors()) {
      whole.addAll(report);
    } else {
      whole.add(
          FindingBuilder.error(Codes.UNKNOWN, "the cause is not in the part that was read")
              .fix(fix));
    }
    return whole
        .add(new FindingBuilder(Codes.NOT_JUDGED, Severity.WARNING, summary).fix(fix))
        .build();
  }
}
