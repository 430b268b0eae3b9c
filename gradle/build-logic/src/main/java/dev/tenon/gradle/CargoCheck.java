package dev.tenon.gradle;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.List;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.VerificationException;

/** Runs a cargo subcommand that passes or fails, such as test or clippy, and keeps its report. */
public abstract class CargoCheck extends CargoTask {
  @Input
  public abstract Property<String> getSubcommand();

  @Input
  public abstract ListProperty<String> getArguments();

  /** The subcommand's standard output, which is shown when it fails. */
  @OutputFile
  public abstract RegularFileProperty getReport();

  @TaskAction
  public void check() throws IOException {
    File report = getReport().get().getAsFile();
    List<String> command = cargo(getSubcommand().get(), getArguments().get());
    int status;
    try (OutputStream out = Files.newOutputStream(report.toPath())) {
      status =
          getExec()
              .exec(
                  spec ->
                      spec.commandLine(command)
                          .setIgnoreExitValue(true)
                          .setStandardOutput(out)
                          .environment(environment())
                          .workingDir(getRoot()))
              .getExitValue();
    }
    if (status != 0) {
      Files.readAllLines(report.toPath()).stream()
          .filter(line -> !line.endsWith("... ok"))
          .forEach(getLogger()::error);
      throw new VerificationException("cargo " + getSubcommand().get() + " failed");
    }
  }
}
