package dev.tenon.repl;

import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** The command lines that ./dev runs. */
final class Launchers {
  private Launchers() {}

  static List<String> repl(String... jvmOptions) throws IOException {
    List<String> command = new ArrayList<>(Files.readAllLines(Packaged.path("repl")));
    command.addAll(1, List.of(jvmOptions));
    return command;
  }

  static List<String> jshell() throws IOException {
    return Files.readAllLines(Packaged.path("jshell"));
  }
}
