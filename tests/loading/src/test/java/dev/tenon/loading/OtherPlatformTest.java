package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.internal.load.Platform;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real libraries of other platforms, judged on this one. */
@Tag("full")
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class OtherPlatformTest extends Scenario {
  @ParameterizedTest
  @CsvSource({
    "windows-x86_64, WRONG_PLATFORM, is for windows on x86_64",
    "macos-aarch64, WRONG_PLATFORM, is for macos on aarch64",
    "linux-x86_64-musl, WRONG_LIBC, needs musl",
  })
  void aConfiguredLibraryOfAnotherPlatformIsNamed(String classifier, String code, String words) {
    Path library = Path.of(lines(extract(classifier, Packaged.nativeJar(classifier))).get(0));
    failure(jvm().property("tenon.library.path", library)).assertFirstLine(code).contains(words);
  }

  @ParameterizedTest
  @ValueSource(strings = {"windows-x86_64", "macos-aarch64"})
  void aLibraryMayGrowByASignatureButNotBeCutShort(String classifier) throws IOException {
    String name = Platform.named(classifier).libraryName();
    Jar jar = Jar.of(Packaged.nativeJar(classifier));

    jar.edit(name, library -> Arrays.copyOf(library, library.length + 9000));
    extract(classifier, jar.write(folder.resolve("signed.jar"))).run().expectSuccess();

    jar.edit(name, library -> Arrays.copyOf(library, 400_000));
    assertThat(
            extract(classifier, jar.write(folder.resolve("short.jar"))).run().expectStatus(1).out())
        .contains("it is cut short, at 400000 bytes [FILE_DAMAGED]");
  }

  @Test
  void aGlibcJvmIgnoresTheMuslJar() {
    Path musl = Packaged.nativeJar("linux-x86_64-musl");
    var classPath =
        Arrays.asList(musl, Packaged.programs(), Packaged.coreJar(), Packaged.nativeJar());
    assertThat(load(jvm(), classPath)).hasSameBinaryContentAs(Packaged.library());
  }

  private Child extract(String classifier, Path jar) {
    return jvm()
        .classPath(Packaged.coreJar(), jar)
        .args("dev.tenon.internal.cli.Main", "cache", "extract", home, "--platform", classifier);
  }
}
