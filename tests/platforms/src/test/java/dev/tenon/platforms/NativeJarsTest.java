package dev.tenon.platforms;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.internal.BuildInfo;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the six published native jars hold. */
@Tag("full")
class NativeJarsTest {
  static Stream<NativeJar> jars() {
    return Packaged.paths("crossJars").stream().map(NativeJar::new);
  }

  @Test
  void allJarsShareOneModulePath() {
    List<Path> modules = new ArrayList<>(List.of(Packaged.path("umbrellaJar"), Packaged.coreJar()));
    modules.addAll(Packaged.paths("crossJars"));
    Child jvm = Child.java();
    jvm.args("--module-path", jvm.pathList(modules), "--add-modules", "dev.tenon.all");

    String resolved =
        jvm.classPath(Packaged.programs()).args(Load.class.getName()).run().expectSuccess().out();

    assertThat(resolved.lines())
        .containsExactlyInAnyOrder(
            "dev.tenon",
            "dev.tenon.all",
            "dev.tenon.natives.linux_aarch64",
            "dev.tenon.natives.linux_x86_64",
            "dev.tenon.natives.linux_x86_64_musl",
            "dev.tenon.natives.macos_aarch64",
            "dev.tenon.natives.macos_x86_64",
            "dev.tenon.natives.windows_x86_64");
  }

  @ParameterizedTest
  @MethodSource("jars")
  void describesItsLibraryAndSharesTheBuildId(NativeJar jar) throws Exception {
    byte[] library = jar.read(NativeJar.LIBRARY);
    String sha256 = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(library));

    assertThat(text(jar.read(".*/library\\.properties")).lines())
        .contains("buildId=" + BuildInfo.BUILD_ID, "sha256=" + sha256, "size=" + library.length);
    assertThat(text(jar.read(NativeJar.HEADER)))
        .contains("TENON_VERSION \"" + BuildInfo.VERSION + '"');
  }

  /** The usual ways in which a build stops being reproducible. .ci/reproduce is the full proof. */
  @ParameterizedTest
  @MethodSource("jars")
  void holdsNoTimeAndNoPathOfThisMachine(NativeJar jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar.path().toFile())) {
      assertThat(zip.stream().map(ZipEntry::getTimeLocal)).allMatch(time -> time.getYear() == 1980);
    }
    String library = text(jar.read(NativeJar.LIBRARY));
    Path tools = Tools.provision("rust").getParent();
    assertThat(List.of(Packaged.root() + "/native", tools.toString(), "/registry/src/index."))
        .noneMatch(library::contains);
  }

  private static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }
}
