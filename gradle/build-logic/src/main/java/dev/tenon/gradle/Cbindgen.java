package dev.tenon.gradle;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;

/** Generates tenon.h from the bridge's {@code c_api} module. */
public abstract class Cbindgen extends ToolTask {
  private static final String MODULE = "native/bridge/src/c_api";
  private static final String CONFIGURATION = "native/bridge/cbindgen.toml";

  @SuppressWarnings("this-escape")
  public Cbindgen() {
    getSources().from(Workspace.sources(getProject(), MODULE + "/**", CONFIGURATION));
  }

  @InputFiles
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract ConfigurableFileCollection getSources();

  @Input
  public abstract Property<String> getVersion();

  @OutputFile
  public abstract RegularFileProperty getHeader();

  @TaskAction
  public void generate() throws IOException {
    String cbindgen = provision("cbindgen").getPath();
    String header =
        output(
            List.of(cbindgen, "--quiet", "--config", CONFIGURATION, MODULE + "/mod.rs"), Map.of());
    Files.writeString(
        getHeader().get().getAsFile().toPath(),
        header.replace("@VERSION@", getVersion().get()) + "\n");
  }
}
