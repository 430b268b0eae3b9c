package dev.tenon.gradle;

import java.util.List;
import org.gradle.api.file.FileCollection;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.process.CommandLineArgumentProvider;

/** A system property that lists files. They are built first, and are inputs of the task. */
public final class PathProperty implements CommandLineArgumentProvider {
  private final String name;
  private final FileCollection files;

  public PathProperty(String name, FileCollection files) {
    this.name = name;
    this.files = files;
  }

  @Input
  public String getName() {
    return name;
  }

  @InputFiles
  @PathSensitive(PathSensitivity.RELATIVE)
  public FileCollection getFiles() {
    return files;
  }

  @Override
  public Iterable<String> asArguments() {
    return List.of("-D" + name + "=" + files.getAsPath());
  }
}
