package dev.tenon.explain;

import static dev.tenon.explain.Explain.onlyError;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The model of Windows' search against Wine's loader, and against the DLLs of a real JDK. */
@Tag("full")
class WindowsSearchTest {
  private static String load(Path library, String path) {
    Child java = Tools.windowsJava().env("WINEPATH", path);
    return Explain.load(java, List.of(Packaged.nativeJar("windows-x86_64")), library).get(0);
  }

  @Test
  void aDependencyBesideTheDllIsFoundOnlyThroughPathAndWithoutQuotes(@TempDir Path folder)
      throws IOException {
    Path dependency = StandIns.dll(folder.resolve("dep.dll"), List.of("f"));
    Path jni =
        StandIns.dll(
            folder.resolve("jni.dll"), "int f(void); int g(void) { return f(); }", dependency);
    String beside = Tools.windowsPath(folder);

    assertThat(onlyError(load(jni, ""), "DEPENDENCY_MISSING").summary())
        .isEqualTo(
            "jni.dll needs dep.dll, which is in " + beside + ", where the loader does not look");
    assertThat(onlyError(load(jni, "\"" + beside + "\""), "DEPENDENCY_MISSING").fixes())
        .contains("remove the quotes around " + beside + " in PATH");
    assertThat(load(jni, beside)).isEqualTo("loaded");
  }

  @Test
  void fromLinuxNoDllOfTheJdkHasAnError() throws IOException {
    List<Path> dlls;
    try (Stream<Path> files = Files.list(Tools.provision("windows-jdk").resolve("bin"))) {
      dlls = files.filter(file -> file.toString().endsWith(".dll")).toList();
    }
    assertThat(dlls).hasSizeGreaterThan(15);
    assertThat(dlls).allSatisfy(dll -> assertThat(Explain.errors(Explain.report(dll))).isEmpty());
  }
}
