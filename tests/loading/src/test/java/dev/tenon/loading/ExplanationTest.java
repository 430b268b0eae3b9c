package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.internal.BuildInfo;
import dev.tenon.internal.load.Platform;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures that can't be healed. {@link #failure} also checks that none poisons a class. */
class ExplanationTest extends Scenario {
  private static final String CLASSIFIER = Platform.current().classifier();
  private static final String VERSION = BuildInfo.VERSION;

  @Test
  void aMissingJarGivesTheLinesToAdd() throws IOException {
    String other = CLASSIFIER.equals("macos-aarch64") ? "linux-aarch64" : "macos-aarch64";
    Path wrongJar =
        Jar.of(Packaged.nativeJar())
            .rename(name -> name.replace(CLASSIFIER.replace('-', '_'), other.replace('-', '_')))
            .write(folder.resolve("wrong.jar"));
    Failure failure = failure(jvm(), application(wrongJar));

    String coordinates = "dev.tenon:tenon-native:" + VERSION + ":" + CLASSIFIER;
    failure.assertFirstLine("NATIVE_JAR_MISSING").endsWith("class path: add " + coordinates);
    assertThat(failure.message())
        .contains(
            "only " + other,
            "<dependency><groupId>dev.tenon</groupId><artifactId>tenon-native</artifactId><version>"
                + VERSION
                + "</version><classifier>"
                + CLASSIFIER
                + "</classifier></dependency>",
            "runtimeOnly(\"" + coordinates + "\")",
            "dev.tenon/tenon-native$" + CLASSIFIER + " {:mvn/version \"" + VERSION + "\"}");
  }

  @Test
  void aLibraryLeftOutOfItsJar() throws IOException {
    Path jar = Jar.of(Packaged.nativeJar()).remove(LIBRARY).write(folder.resolve("native.jar"));
    failure(jvm(), application(jar))
        .assertFirstLine("NATIVE_JAR_MISSING")
        .contains("left out", "native.jar", LIBRARY);
  }

  @Test
  void anUnsupportedPlatform() {
    failure(jvm().property("os.arch", "s390x"))
        .assertFirstLine("PLATFORM_UNSUPPORTED")
        .matches("Tenon has no native library for [a-z]+-s390x.*");
  }

  @Test
  void aJvmOf32Bits() {
    failure(jvm().property("os.arch", "x86"))
        .assertFirstLine("PLATFORM_UNSUPPORTED")
        .isEqualTo("Tenon needs a 64-bit JVM, but this one is 32-bit (x86)");
  }

  @Test
  void jarsOfMixedVersions() throws IOException {
    Path other = Jar.of(Packaged.nativeJar()).asAnotherRelease().write(folder.resolve("other.jar"));
    Failure failure = failure(jvm(), application(other));

    failure
        .assertFirstLine("BUILD_MISMATCH")
        .startsWith("tenon-core is " + VERSION + ", but tenon-native is " + Jar.OTHER_VERSION);
    assertThat(failure.message()).contains("other.jar", Jar.OTHER_BUILD, BuildInfo.BUILD_ID);
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "alters a library, and replaces a loaded one")
  void aLibraryOfAnotherBuildIsCaughtAndCanBeReplacedInTheSameJvm() throws IOException {
    Path library = copyOfLibrary("stale");
    Files.write(library, Jar.asAnotherBuild(Files.readAllBytes(library)));
    Child jvm = jvm().property("tenon.library.path", library);

    List<String> lines =
        lines(script(jvm, "add", "add", "move", copyOfLibrary("right"), library, "add"));
    Failure.parse(lines.get(0))
        .assertFirstLine("BUILD_MISMATCH")
        .isEqualTo(library + " is from another build of Tenon: correct tenon.library.path");
    assertThat(lines).containsExactly(lines.get(0), lines.get(0), "ok");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void somebodyElsesLibrary() {
    Path library = Path.of(System.getProperty("java.home"), "lib", "libprefs.so");
    failure(jvm().property("tenon.library.path", library))
        .assertFirstLine("BUILD_MISMATCH")
        .startsWith(library + " is not Tenon's library");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aLibraryThatNeedsANewerGlibc() throws IOException {
    Failure failure = failure(jvm(), withLibraryText("GLIBC_2.17", "GLIBC_9.17"));
    failure.assertFirstLine("GLIBC_TOO_OLD").startsWith("Tenon's library needs glibc 9.17");
    assertThat(failure.cause()).startsWith("java.lang.UnsatisfiedLinkError");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anUnknownRefusalIsNotBlamedOnTheFolder() throws IOException {
    List<Path> application = withLibraryText("libc.so.6", "libq.so.6");
    Failure failure = failure(jvm(), application);
    failure.assertFirstLine("UNKNOWN").contains("the system refuses", "libq.so.6");
    assertThat(failure.cause()).startsWith("java.lang.UnsatisfiedLinkError");
    assertThat(cache).isEmptyDirectory();
  }

  private List<Path> withLibraryText(String old, String replacement) throws IOException {
    return application(
        Jar.of(Packaged.nativeJar())
            .edit(LIBRARY, library -> Jar.replace(library, old, replacement))
            .write(folder.resolve("altered.jar")));
  }

  /** Maven's filter decodes a resource in the project's encoding, and encodes it again. */
  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "US-ASCII", "windows-1252"})
  void aLibraryDamagedByResourceFiltering(String encoding) throws IOException {
    Charset charset = Charset.forName(encoding);
    Path jar =
        Jar.of(Packaged.nativeJar())
            .edit(LIBRARY, library -> new String(library, charset).getBytes(charset))
            .write(folder.resolve("filtered.jar"));
    Failure failure = failure(jvm(), application(jar));

    failure.assertFirstLine("FILE_DAMAGED").contains(LIBRARY, "exclude it from resource filtering");
    assertThat(failure.message()).contains("nonFilteredFileExtensions", "filtered.jar");
    assertThat(cache).isEmptyDirectory();
  }

  @Test
  void aLibraryCutShortInItsJar() throws IOException {
    Path jar =
        Jar.of(Packaged.nativeJar())
            .edit(LIBRARY, library -> Arrays.copyOf(library, 400_000))
            .write(folder.resolve("short.jar"));
    failure(jvm(), application(jar))
        .assertFirstLine("FILE_DAMAGED")
        .endsWith("it is cut short, at 400000 bytes");
  }

  @Test
  void aJarWithAFlippedBit() throws IOException {
    Path jar = Jar.of(Packaged.nativeJar()).write(folder.resolve("flipped.jar"));
    byte[] content = Files.readAllBytes(jar);
    content[content.length / 2] ^= 1;
    failure(jvm(), application(Files.write(jar, content)))
        .assertFirstLine("FILE_DAMAGED")
        .contains("flipped.jar", "download or build its jar again");
    assertThat(cache).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30, 400_000})
  void aConfiguredLibraryThatIsCutShort(int length) throws IOException {
    Path library = copyOfLibrary("short");
    Files.write(library, Arrays.copyOf(Files.readAllBytes(library), length));
    failure(jvm().property("tenon.library.path", library))
        .assertFirstLine("FILE_DAMAGED")
        .startsWith(library.toString())
        .endsWith("it is cut short, at " + length + " bytes");
  }

  @Test
  void aConfiguredLibraryForAnotherProcessor() {
    boolean arm = CLASSIFIER.contains("aarch64");
    Child jvm = jvm().property("os.arch", arm ? "amd64" : "aarch64");
    if (OS.WINDOWS.isCurrentOs() || CLASSIFIER.endsWith("musl")) {
      jvm.property("os.name", "Mac OS X");
    }
    failure(jvm.property("tenon.library.path", Packaged.library()))
        .assertFirstLine("WRONG_PLATFORM")
        .contains(" on " + (arm ? "aarch64" : "x86_64") + ", but this JVM is ");
  }

  @Test
  void aLibraryPathWithNothingThereCanBeMendedInTheSameJvm() throws IOException {
    Path library = copyOfLibrary("later");
    Child jvm = jvm().env("TENON_LIBRARY_PATH", home);

    List<String> lines =
        lines(script(jvm, "add", "add", "move", library, home.resolve(LIBRARY), "add"));
    Failure.parse(lines.get(0))
        .assertFirstLine("LIBRARY_NOT_FOUND")
        .isEqualTo(
            "TENON_LIBRARY_PATH is " + home + ", but there is no file " + home.resolve(LIBRARY));
    assertThat(lines).containsExactly(lines.get(0), lines.get(0), "ok");
  }

  @Test
  void aBadSettingFoundAfterTheLibraryLoadedCanBeMendedToo() {
    Child jvm = jvm().property("tenon.log", "loud");
    List<String> lines = lines(script(jvm, "add", "unset", "tenon.log", "add"));
    Failure.parse(lines.get(0)).assertFirstLine("SETTING_INVALID").contains("tenon.log");
    assertThat(lines.get(1)).isEqualTo("ok");
  }

  @Test
  @EnabledForJreRange(max = JRE.JAVA_23, disabledReason = "later JVMs have no security manager")
  void aSecurityPolicy() {
    Failure failure = failure(jvm().property("java.security.manager", "default"));
    failure.assertFirstLine("BLOCKED_BY_POLICY").contains("security policy");
    assertThat(failure.cause()).contains("AccessControlException");
  }

  @Test
  @Tag("full")
  void nativeAccessDeniedGivesTheFlagThatMendsIt() {
    String onClassPath = "--enable-native-access=ALL-UNNAMED";
    Failure failure = failure(denying());
    failure.assertFirstLine("NATIVE_ACCESS_DENIED").endsWith("start it with " + onClassPath);
    assertThat(failure.cause()).startsWith("java.lang.IllegalCallerException");
    load(denying().args(onClassPath));

    String onModulePath = "--enable-native-access=dev.tenon";
    Path[] modules = {Packaged.coreJar(), Packaged.nativeJar()};
    Failure.parse(lines(PackagingTest.modular(denying(), modules)).get(0))
        .assertFirstLine("NATIVE_ACCESS_DENIED")
        .endsWith("start it with " + onModulePath);
    assertThat(lines(PackagingTest.modular(denying().args(onModulePath), modules)))
        .containsExactly("ok");
  }

  private Child denying() {
    return jvm(Child.java(Tools.jdk(25))).args("--illegal-native-access=deny");
  }

  @Test
  @Tag("full")
  void theRunnableJarLoadsOnJava25WithoutAWarning() throws IOException {
    Outcome doctor =
        jvm(Child.java(Tools.jdk(25))).args("-jar", Packaged.distJar(), "doctor").run();
    assertThat(doctor.err()).isEmpty();
    assertThat(doctor.out()).contains(filesIn(cache).get(0).toString());
  }

  @Test
  @Tag("full")
  void java8IsToldInOneLine() {
    Outcome outcome =
        Child.java(Tools.jdk(8)).args("-jar", Packaged.distJar()).run().expectStatus(1);
    assertThat(outcome.out() + outcome.err())
        .hasLineCount(1)
        .startsWith("Tenon needs Java 11 or later, but this is Java 1.8");
  }
}
