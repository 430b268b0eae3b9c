package dev.tenon.gradle;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.gradle.api.GradleException;
import org.gradle.api.tasks.testing.Test;

/**
 * Makes a warning of -Xcheck:jni fail a test task. The JVM prints those past System.out, so they
 * are read from its own log.
 */
public final class JniWarnings {
  private static final Pattern WARNING =
      Pattern.compile("in native method|WARNING: JNI|Warning: Calling other JNI|handler modified");

  private JniWarnings() {}

  public static void failOn(Test test) {
    File folder =
        test.getProject()
            .getLayout()
            .getBuildDirectory()
            .dir("vm-logs/" + test.getName())
            .get()
            .getAsFile();
    test.jvmArgs(
        "-Xcheck:jni",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+LogVMOutput",
        "-XX:LogFile=" + new File(folder, "%p.log"));
    test.doFirst(task -> logs(folder).forEach(File::delete));
    test.doLast(task -> logs(folder).forEach(JniWarnings::check));
  }

  private static List<File> logs(File folder) {
    folder.mkdirs();
    return List.of(folder.listFiles());
  }

  private static void check(File log) {
    try {
      for (String line : Files.readAllLines(log.toPath(), StandardCharsets.ISO_8859_1)) {
        if (WARNING.matcher(line).find()) {
          throw new GradleException("-Xcheck:jni says: " + line + "\nIts stack is in " + log);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
