package dev.tenon.gradle;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.FileType;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.VerificationException;
import org.gradle.process.ProcessExecutionException;
import org.gradle.work.ChangeType;
import org.gradle.work.FileChange;
import org.gradle.work.Incremental;
import org.gradle.work.InputChanges;

/** Checks or mends the format of the files that changed since it last passed. */
public abstract class FormatTask extends ToolTask {
  @Incremental
  @InputFiles
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract ConfigurableFileCollection getSources();

  /** Whether to rewrite the files, rather than fail. */
  @Input
  public abstract Property<Boolean> getMend();

  /** The files of the latest run, one a line. */
  @OutputFile
  public File getListing() {
    return new File(getTemporaryDir(), "files.txt");
  }

  protected abstract void format(List<String> files, boolean mend);

  @TaskAction
  public void formatChanges(InputChanges changes) throws IOException {
    List<String> files = new ArrayList<>();
    for (FileChange change : changes.getFileChanges(getSources())) {
      if (change.getFileType() == FileType.FILE && change.getChangeType() != ChangeType.REMOVED) {
        files.add(getRoot().toPath().relativize(change.getFile().toPath()).toString());
      }
    }
    Files.write(getListing().toPath(), files);
    if (files.isEmpty()) {
      return;
    }
    try {
      format(files, getMend().get());
    } catch (ProcessExecutionException e) {
      throw getMend().get()
          ? e
          : new VerificationException(
              "See the findings above. ./dev format mends those of layout.");
    }
  }
}
