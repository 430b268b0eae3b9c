package dev.tenon.gradle;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs rustfmt, which finds a crate's files by itself. */
public abstract class RustFormat extends FormatTask {
  @Override
  protected void format(List<String> files, boolean mend) {
    List<String> command = new ArrayList<>(List.of(rustTool("cargo-fmt"), "--all"));
    if (!mend) {
      command.add("--check");
    }
    run(command, Map.of());
  }
}
