package dev.tenon;

import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A native library could not be loaded. The first line of the message is enough to act on, and the
 * system's own error, where there was one, is the cause.
 *
 * <p>The failure is not remembered: once its cause is mended, the same call succeeds in this JVM.
 */
public final class NativeLoadError extends UnsatisfiedLinkError {
  private static final long serialVersionUID = 1;

  /**
   * The diagnosis.
   *
   * @serial
   */
  private final Report report;

  /** Makes an error whose message is the report's findings. */
  public NativeLoadError(Report report) {
    this(report, null);
  }

  /** Makes an error whose message is the report's findings, caused by the system's own error. */
  public NativeLoadError(Report report, @Nullable Throwable cause) {
    super(report.findings().stream().map(Finding::toString).collect(Collectors.joining("\n")));
    this.report = report;
    if (cause != null) {
      initCause(cause);
    }
  }

  /** Returns the diagnosis as data. */
  public Report report() {
    return report;
  }
}
