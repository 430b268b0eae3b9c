package dev.tenon.gradle;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Runs ruff and mypy. A change in one file can break another, so all are checked each time. */
public abstract class PythonLint extends FormatTask {
  @Override
  protected void format(List<String> files, boolean mend) {
    String python = provision("python").getPath();
    if (mend) {
      runOnSources(python, "-m", "ruff", "check", "--quiet", "--no-cache", "--select=I", "--fix");
      runOnSources(python, "-m", "ruff", "format", "--quiet", "--no-cache");
    } else {
      runOnSources(python, "-m", "ruff", "format", "--no-cache", "--check");
      runOnSources(python, "-m", "ruff", "check", "--no-cache");
      Path tests = new File(getRoot(), "tests").toPath();
      runOn(file -> !file.toPath().startsWith(tests), python, "-m", "mypy");
    }
  }

  private void runOnSources(String... tool) {
    runOn(file -> true, tool);
  }

  private void runOn(Predicate<File> chosen, String... tool) {
    List<String> command = new ArrayList<>(List.of(tool));
    getSources().getFiles().stream()
        .filter(chosen)
        .map(File::getPath)
        .filter(name -> name.endsWith(".py"))
        .forEach(command::add);
    run(command, Map.of());
  }
}
