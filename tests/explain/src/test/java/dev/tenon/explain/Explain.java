package dev.tenon.explain;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Finding;
import dev.tenon.Report;
import dev.tenon.internal.cli.Main;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The ways in which tests ask for an explanation. */
final class Explain {
  record Result(int status, String text) {}

  private Explain() {}

  /** Runs the command in this JVM. */
  static Result command(byte[] input, Object... arguments) {
    List<String> words =
        Stream.concat(Stream.of("explain"), Stream.of(arguments).map(String::valueOf)).toList();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(bytes, true, UTF_8);
    int status = Main.run(words, new ByteArrayInputStream(input), out, out);
    return new Result(status, bytes.toString(UTF_8));
  }

  static Report report(Object... arguments) {
    Object[] withJson = Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray();
    Result result = command(new byte[0], withJson);
    Report report = Report.fromJson(result.text());
    assertThat(result.status()).isEqualTo(report.hasErrors() ? 1 : 0);
    return report;
  }

  /** Has a JVM for this host run {@link Load}, and returns its lines. */
  static List<String> load(Child java, Object... arguments) {
    return load(java, List.of(Packaged.nativeJar()), arguments);
  }

  static List<String> load(Child java, List<Path> jars, Object... arguments) {
    Stream<Path> own = Stream.of(Packaged.coreJar(), Packaged.programs());
    java.classPath(Stream.concat(own, jars.stream()).toList()).args(Load.class.getName());
    return java.args(arguments).run().expectSuccess().out().lines().toList();
  }

  static List<Finding> errors(Report report) {
    return report.findings().stream().filter(f -> f.severity() == Finding.Severity.ERROR).toList();
  }

  /** The only error of a report, which must have this code. */
  static Finding onlyError(Report report, String code) {
    assertThat(errors(report)).as("%s", report).extracting(Finding::code).containsExactly(code);
    return errors(report).get(0);
  }

  static Finding onlyError(String json, String code) {
    return onlyError(Report.fromJson(json), code);
  }
}
