package dev.tenon.internal.explain;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.Finding.Severity;
import dev.tenon.Report;
import dev.tenon.internal.FindingBuilder;
import dev.tenon.internal.ReportBuilder;
import dev.tenon.internal.cli.Command;
import dev.tenon.internal.cli.Invocation;
import dev.tenon.internal.cli.UsageException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The {@code explain} command. */
public final class ExplainCommand implements Command {
  private static final int LONGEST_LOG = 16 << 20;

  /** Makes the command. */
  public ExplainCommand() {}

  @Override
  public String name() {
    return "explain";
  }

  @Override
  public String summary() {
    return "say why a native library won't load";
  }

  @Override
  public String usage() {
    return String.join(
        "\n",
        "FILE | JAR | - [--path FOLDERS] [--json]",
        "",
        "  FILE            a .so, .dll or .dylib, for any platform; it is read, never run",
        "  JAR             the native libraries in a jar, and in the jars in it",
        "  -               a stack trace or log on standard input, judged by its text alone",
        "  --path FOLDERS  more folders for the loader to search, listed as in PATH; may repeat");
  }

  @Override
  public int run(Invocation invocation) throws UsageException, IOException {
    List<Path> search = folders(invocation.options("--path"));
    String subject = invocation.operands(1, 1).get(0);
    if (!subject.equals("-")) {
      return invocation.print(Explainer.explain(Invocation.path(subject), search));
    } else if (!search.isEmpty()) {
      throw new UsageException("--path needs a file: a log is judged by its text alone");
    }
    return invocation.print(explainLog(invocation.in()));
  }

  private static List<Path> folders(List<String> lists) throws UsageException {
    List<Path> folders = new ArrayList<>();
    for (String entry : String.join(File.pathSeparator, lists).split(File.pathSeparator, -1)) {
      String unquoted = entry.replaceAll("^\"(.*)\"$", "$1");
      if (!unquoted.isEmpty()) {
        folders.add(Invocation.path(unquoted));
      }
    }
    // A pasted PATH often has stale entries, but one without any folder is a mistake.
    if (!folders.isEmpty() && folders.stream().noneMatch(Files::isDirectory)) {
      throw new UsageException("--path: " + folders.get(0) + " is not a folder");
    }
    return folders;
  }

  private static Report explainLog(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(LONGEST_LOG);
    // Windows PowerShell redirects output as UTF-16.
    boolean isUtf16 = bytes.length > 1 && bytes[0] == (byte) 0xff && bytes[1] == (byte) 0xfe;
    String withoutColours =
        new String(bytes, isUtf16 ? UTF_16 : UTF_8).replaceAll("\033\\[[0-9;]*m", "");
    ReportBuilder report = new ReportBuilder().addAll(Explainer.explainText(withoutColours));
    if (bytes.length == LONGEST_LOG && in.read() >= 0) {
      String summary = "only the first " + (LONGEST_LOG >> 20) + " MB of the text were read";
      report.add(
          new FindingBuilder("NOT_JUDGED", Severity.WARNING, summary)
              .fix("give the part around the failure"));
    }
    return report.build();
  }
}
