package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only Linux shows what is mapped and open, so elsewhere those counts are zero. */
class ClassLoaderTest extends Scenario {
  @Test
  void classLoadersThatStartTogetherShareOneMappedLibrary() {
    String application = Child.java().pathList(application());
    assertThat(lines(server(jvm(), "together", application, application, application)))
        .containsExactly(copies(1));
  }

  @Test
  void fiftyRedeploysLeaveNothingBehind() throws IOException {
    assertNoGrowth(jvm(), application(), 50, 1);
    assertThat(filesIn(cache)).hasSizeLessThanOrEqualTo(OS.WINDOWS.isCurrentOs() ? 2 : 1);
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(ints = {11, 25})
  void redeploysLeaveNothingBehindOnOtherJvms(int version) throws IOException {
    assertNoGrowth(jvm(Child.java(Tools.jdk(version))), application(), 50, 1);
    assertThat(filesIn(cache)).hasSize(1);
  }

  @Test
  void redeploysOfAConfiguredLibraryWriteNothingBesideIt() throws IOException {
    Path library = copyOfLibrary("image");
    assertNoGrowth(jvm().property("tenon.library.path", library), application(), 10, 2);
    assertThat(filesIn(library.getParent())).containsExactly(library);
  }

  @Test
  @DisabledOnOs(value = OS.MAC, disabledReason = "only codesign can change a signed library")
  void twoReleasesWorkSideBySide() throws IOException {
    Path other = Jar.merge(application()).asAnotherRelease().write(folder.resolve("other.jar"));
    assertThat(lines(server(jvm(), "together", Child.java().pathList(application()), other)))
        .containsExactly(copies(2));
    assertThat(filesIn(cache)).hasSize(2).anyMatch(p -> p.toString().contains(Jar.OTHER_VERSION));
  }

  /** Also fails if an undeployed class loader is never collected, or the library is unmapped. */
  static void assertNoGrowth(Child jvm, List<Path> application, int redeploys, int copies) {
    List<String> counts = lines(server(jvm, "redeploy", redeploys, jvm.pathList(application)));
    assertThat(counts).hasSize(2);
    assertThat(counts.get(1)).isEqualTo(counts.get(0)).endsWith(copies(copies));
  }

  private static String copies(int count) {
    return "copies " + (OS.LINUX.isCurrentOs() ? count : 0);
  }

  private static Child server(Child jvm, Object... arguments) {
    return jvm.classPath(Packaged.programs()).args(Server.class.getName()).args(arguments);
  }
}
