package dev.tenon.gradle;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.TaskAction;

/** Writes the source of {@code dev.tenon.internal.BuildInfo}. */
public abstract class GenerateBuildInfo extends DefaultTask {
  private static final String TEMPLATE =
      """
      package dev.tenon.internal;

      /** What the build knows about itself. Generated: do not edit. */
      public final class BuildInfo {
        /** The Maven group of Tenon's artifacts. */
        public static final String GROUP = "%s";

        /** The version of Tenon's artifacts. */
        public static final String VERSION = "%s";

        /** The version plus a hash of the sources on both sides of JNI. */
        public static final String BUILD_ID;

        // A constant would be part of the ABI, and each change in Rust would recompile all Java.
        static {
          BUILD_ID = "%s";
        }

        private BuildInfo() {}
      }
      """;

  @Input
  public abstract Property<String> getMavenGroup();

  @Input
  public abstract Property<String> getVersion();

  @Input
  public abstract Property<String> getBuildId();

  @OutputDirectory
  public abstract DirectoryProperty getSourceFolder();

  @TaskAction
  public void generate() throws IOException {
    Path file =
        getSourceFolder().file("dev/tenon/internal/BuildInfo.java").get().getAsFile().toPath();
    Files.createDirectories(file.getParent());
    Files.writeString(
        file, TEMPLATE.formatted(getMavenGroup().get(), getVersion().get(), getBuildId().get()));
  }
}
