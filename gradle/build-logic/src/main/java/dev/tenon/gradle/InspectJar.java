package dev.tenon.gradle;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFile;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;

/** Fails unless a native jar keeps the rules of gradle/tools/inspect_jar.py. */
public abstract class InspectJar extends ToolTask {
  @InputFile
  @PathSensitive(PathSensitivity.NONE)
  public abstract RegularFileProperty getJar();

  @Input
  public abstract Property<String> getClassifier();

  @InputFile
  @PathSensitive(PathSensitivity.NONE)
  public File getRules() {
    return new File(getRoot(), "gradle/tools/inspect_jar.py");
  }

  @OutputFile
  public File getMarker() {
    return new File(getTemporaryDir(), "passed");
  }

  @TaskAction
  public void inspect() throws IOException {
    String python = provision("python-binaries").getPath();
    run(
        List.of(python, getRules().getPath(), getClassifier().get(), getJar().get().toString()),
        Map.of());
    Files.writeString(getMarker().toPath(), "");
  }
}
