package dev.tenon.gradle;

import java.util.List;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.tasks.Classpath;

/** Runs google-java-format. */
public abstract class JavaFormat extends FormatTask {
  @Classpath
  public abstract ConfigurableFileCollection getFormatter();

  @Override
  protected void format(List<String> files, boolean mend) {
    getExec()
        .javaexec(
            spec -> {
              spec.getMainClass().set("com.google.googlejavaformat.java.Main");
              spec.classpath(getFormatter()).workingDir(getRoot());
              spec.jvmArgs(Javac.TOOL_JVM_ARGS);
              spec.args(
                  mend ? List.of("--replace") : List.of("--dry-run", "--set-exit-if-changed"));
              // All the names together are longer than a Windows command line.
              spec.args("@" + getListing());
            });
  }
}
