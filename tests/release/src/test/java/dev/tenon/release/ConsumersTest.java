package dev.tenon.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.internal.BuildInfo;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example projects, copied out of the checkout and built against build/repo. */
@Tag("full")
class ConsumersTest {
  @TempDir Path folder;

  @Test
  void mavenGetsEveryPlatformFromOneDependency() throws IOException {
    assertThat(runMaven("maven")).contains("[7.0, 10.0, 15.0, 22.0]\n");
    assertThat(tenonJarsIn(folder.resolve("m2"))).containsExactlyInAnyOrderElementsOf(everyJar());
  }

  @Test
  void mavenCanTakeOnePlatformAlone() throws IOException {
    assertThat(runMaven("single-platform")).contains("[1.0, 2.0, 3.0]\n");
    assertThat(tenonJarsIn(folder.resolve("m2")))
        .containsExactlyInAnyOrder(jar("tenon-core"), nativeJar("linux-x86_64"));
  }

  @Test
  void gradleGetsEveryPlatformOntoTheModulePath() throws IOException {
    Path project = copyOf("gradle");
    Child gradle =
        Child.command(Packaged.root().resolve("dev"), "--quiet", "--no-daemon", "-p", project);
    gradle.args("-Ptenon.repo=" + Packaged.path("repo").toUri(), "run", "installDist");

    assertThat(gradle.run().expectSuccess().out()).isEqualTo("[5.0, 7.0, 9.0]\n");
    assertThat(tenonJarsIn(project.resolve("build/install")))
        .containsExactlyInAnyOrderElementsOf(everyJar());
  }

  private String runMaven(String example) throws IOException {
    return Child.command(Tools.program("mvn"), "--batch-mode", "--quiet", "--strict-checksums")
        // Maven never looks again at a release in its local repository, so this one starts empty.
        .property("maven.repo.local", folder.resolve("m2"))
        .property("tenon.repo", Packaged.path("repo").toUri())
        .args("compile", "exec:java")
        .directory(copyOf(example))
        .run()
        .expectSuccess()
        .out();
  }

  private Path copyOf(String example) throws IOException {
    return Folders.copy(
        Packaged.root().resolve("examples").resolve(example), folder.resolve(example));
  }

  private static List<String> tenonJarsIn(Path folder) throws IOException {
    return Folders.namesIn(folder).stream()
        .filter(name -> name.matches("tenon-(?!from).*\\.jar"))
        .toList();
  }

  private static List<String> everyJar() {
    List<String> jars = new ArrayList<>(List.of(jar("tenon"), jar("tenon-core")));
    for (String classifier : System.getProperty("tenon.test.classifiers").split(",", -1)) {
      jars.add(nativeJar(classifier));
    }
    return jars;
  }

  private static String jar(String artifact) {
    return artifact + "-" + BuildInfo.VERSION + ".jar";
  }

  private static String nativeJar(String classifier) {
    return "tenon-native-" + BuildInfo.VERSION + "-" + classifier + ".jar";
  }
}
