package dev.tenon.gradle;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.gradle.api.GradleException;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.TaskAction;

/** Builds one crate's shared library for this host. */
public abstract class CargoBuild extends CargoTask {
  /** The name of the Cargo package. */
  @Input
  public abstract Property<String> getCrate();

  /** Where the library is copied to. */
  @OutputFile
  public abstract RegularFileProperty getLibrary();

  @TaskAction
  public void build() throws IOException {
    List<String> arguments =
        List.of("--package", getCrate().get(), "--message-format=json-render-diagnostics");
    Files.copy(
        sharedLibraryIn(output(cargo("build", arguments), environment())),
        getLibrary().get().getAsFile().toPath(),
        StandardCopyOption.REPLACE_EXISTING);
  }

  /**
   * Cargo's configuration may move the target folder, so ask its messages. The crate comes last.
   */
  private Path sharedLibraryIn(String messages) {
    return messages
        .lines()
        .filter(line -> line.startsWith("{"))
        .map(line -> JsonParser.parseString(line).getAsJsonObject())
        .filter(CargoBuild::isSharedLibrary)
        .flatMap(artifact -> artifact.getAsJsonArray("filenames").asList().stream())
        .map(JsonElement::getAsString)
        .filter(name -> name.matches(".*\\.(so|dll|dylib)"))
        .reduce((earlier, later) -> later)
        .map(Path::of)
        .orElseThrow(() -> new GradleException(getCrate().get() + " builds no cdylib"));
  }

  private static boolean isSharedLibrary(JsonObject message) {
    return message.get("reason").getAsString().equals("compiler-artifact")
        && message.getAsJsonObject("target").get("crate_types").toString().contains("cdylib");
  }
}
