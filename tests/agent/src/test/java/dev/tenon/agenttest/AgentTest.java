package dev.tenon.agenttest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Finding;
import dev.tenon.Report;
import dev.tenon.internal.BuildInfo;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The agent, with an application whose loader it doesn't know. */
@EnabledOnOs(OS.LINUX)
class AgentTest {
  @TempDir static Path libraries;
  private static Path sound;
  private static Path broken;

  @TempDir Path folder;

  @BeforeAll
  static void buildLibraries() throws IOException {
    sound = so(libraries.resolve("libsound.so"), "");
    Path first = so(libraries.resolve("hidden/libfirst.so"), "");
    Path second = so(libraries.resolve("hidden/libsecond.so"), "");
    broken = so(libraries.resolve("libbroken.so"), "", first, second);
  }

  private static Path so(Path file, String source, Object... dependencies) throws IOException {
    Files.createDirectories(file.getParent());
    Child.command("cc", "-shared", "-fPIC", "-x", "c", "-", "-x", "none", "-o", file)
        .args("-Wl,--no-as-needed,-soname," + file.getFileName())
        .args(dependencies)
        .input(source)
        .run()
        .expectSuccess();
    return file;
  }

  private static Outcome run(Child java, Object agent, Object... steps) {
    return java.args("-javaagent:" + agent)
        .classPath(Packaged.programs())
        .args(Steps.class.getName())
        .args(steps)
        .run();
  }

  private static Outcome run(Object... steps) {
    return run(Child.java(), Packaged.distJar(), steps).expectSuccess();
  }

  private static List<String> headlines(Outcome outcome) {
    return outcome.err().lines().filter(line -> line.startsWith("Tenon")).toList();
  }

  private static void expectBothDependencies(Outcome outcome) {
    assertThat(headlines(outcome))
        .as("%s", outcome)
        .singleElement()
        .asString()
        .endsWith("not found: libfirst.so and libsecond.so [DEPENDENCY_MISSING]");
  }

  @Test
  void itSaysNothingWhenALoaderProbesAndThenLoads() {
    assertThat(run("path=" + sound).err()).isEmpty();
    assertThat(run("name=sound", "sleep=500", "path=" + sound).err()).isEmpty();
    assertThat(run("call=", "name=other", "unpack=" + sound).err()).isEmpty();
  }

  @Test
  void itSaysNothingWhenALoaderSucceedsJustAsItIsLookedFor() {
    assertThat(run("slowly=" + sound).err()).isEmpty();
  }

  @Test
  void anotherLibrarysSuccessHidesNoFailure() {
    assertThat(headlines(run("name=absent", "name=gone", "path=" + sound)))
        .containsExactly(
            "Tenon: the library absent is in no folder of java.library.path [LIBRARY_NOT_FOUND]",
            "Tenon: the library gone is in no folder of java.library.path [LIBRARY_NOT_FOUND]");
  }

  @Test
  void aSwallowedFailureIsExplainedOnceFromAFileThatIsThenDeleted() {
    String step = "unpack=" + broken;
    expectBothDependencies(run("name=broken", step, step, "call=", "sleep=100", step));
  }

  @Test
  void theFindingFollowsAnUncaughtErrorAndLeavesItAsItWas() {
    Outcome outcome = run(Child.java(), Packaged.distJar(), "fail=" + broken).expectStatus(1);
    expectBothDependencies(outcome);
    assertThat(outcome.err())
        .startsWith("Exception in thread \"main\" java.lang.UnsatisfiedLinkError");
  }

  @Test
  void anApplicationThatRunsOnNeedNotEndForItsFinding() {
    expectBothDependencies(run("path=" + broken, "sleep=5000", "halt="));
  }

  @Test
  void aFailureInAShutdownHookOrAfterAFloodOfOtherErrors() {
    expectBothDependencies(run("hook=" + broken));
    expectBothDependencies(run("upload=3000", "path=" + broken));
  }

  @Test
  void aLibraryOfASimilarNameHidesNoFailure() throws IOException {
    Path three = Files.copy(sound, folder.resolve("libcodec3.so"));
    Path other = Files.copy(sound, folder.resolve("libother-123456789.so"));
    assertThat(headlines(run("name=codec2", "path=" + three, "path=" + other))).hasSize(1);
  }

  @Test
  void theReportIsJson() throws IOException {
    Path file = folder.resolve("my report.json");
    String agent = Packaged.distJar() + "=report=" + file;
    run(Child.java(), agent, "path=" + broken).expectSuccess();
    assertThat(Report.fromJson(Files.readString(file)).findings())
        .extracting(Finding::code)
        .containsExactly("DEPENDENCY_MISSING");
    run(Child.java(), agent).expectSuccess();
    assertThat(Report.fromJson(Files.readString(file)).findings()).isEmpty();
  }

  @Test
  void aMistakeInTheFlagIsNamedAndStopsNothing() {
    Child twice = Child.java().args("-javaagent:" + Packaged.distJar() + "=cdua,report=/no/such/x");
    assertThat(headlines(run(twice, Packaged.distJar(), "name=absent").expectSuccess()))
        .satisfiesExactly(
            line -> assertThat(line).contains("ignores \"cdua\""),
            line -> assertThat(line).contains("cannot write its report: /no/such/x"),
            line -> assertThat(line).contains("given twice"),
            line -> assertThat(line).contains("LIBRARY_NOT_FOUND"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"lib lib", "tenon-agent/V tenon-native/V", "tenon-agent/V/1a tenon-native/V/2b"})
  void theArtifactFindsItsNativeJar(String layout) throws IOException {
    String[] folders = layout.replace("V", BuildInfo.VERSION).split(" ", -1);
    Path agent = copy(Packaged.path("agentJar"), folders[0]);
    assertThat(run(Child.java(), agent, "path=" + broken).err())
        .contains("[UNKNOWN]", "did not load");
    copy(Packaged.nativeJar(), folders[1]);
    expectBothDependencies(run(Child.java(), agent, "path=" + broken));
  }

  private Path copy(Path jar, String into) throws IOException {
    return Files.copy(
        jar, Files.createDirectories(folder.resolve(into)).resolve(jar.getFileName()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"dev.tenon.Tenon", "dev.tenon.agent.Agent", "org.objectweb.asm.Label"})
  void theArtifactHidesItsClassesFromTheApplication(String name) {
    assertThat(run(Child.java(), Packaged.path("agentJar"), "class=" + name).err())
        .contains("ClassNotFoundException: " + name);
  }

  @Test
  void cudaIsPreloadedForALibraryThatNeedsIt() throws IOException {
    Path cudart =
        so(
            folder.resolve("cuda/lib64/libcudart.so.12"),
            "int cudaRuntimeGetVersion(int *version) { *version = 12040; return 0; }");
    Path jni = so(folder.resolve("app/libgpu.so"), "", cudart);
    for (String step : List.of("name=gpu", "unpack=" + jni)) {
      assertThat(run(withCuda(), Packaged.distJar(), step).err()).contains("Cuda.preload");
      Outcome outcome = run(withCuda(), Packaged.distJar() + "=cuda", "path=" + sound, step);
      assertThat(outcome.out()).as("%s", outcome).doesNotContain("failed");
      assertThat(headlines(outcome)).isEmpty();
    }
  }

  private Child withCuda() {
    return Child.java()
        .env("TENON_CUDA_PATH", folder.resolve("cuda"))
        .property("java.library.path", folder.resolve("app"));
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(ints = {11, 21, 25})
  void otherJdks(int version) {
    Path jdk = Tools.jdk(version);
    Child healthy =
        Child.java(jdk)
            .args("--enable-native-access=ALL-UNNAMED", "-XX:+IgnoreUnrecognizedVMOptions");
    assertThat(
            run(healthy, Packaged.distJar(), "name=sound", "path=" + sound).expectSuccess().err())
        .isEmpty();
    expectBothDependencies(
        run(Child.java(jdk).args("-Xverify:all"), Packaged.distJar(), "unpack=" + broken));
  }

  @Tag("full")
  @Test
  void java8StartsWithoutIt() {
    Child java = Child.java(Tools.jdk(8)).args("-javaagent:" + Packaged.distJar(), "-version");
    assertThat(java.run().expectSuccess().err()).contains("it needs Java 11 or later");
  }
}
