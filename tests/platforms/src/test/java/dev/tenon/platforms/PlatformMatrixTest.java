package dev.tenon.platforms;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The portable tensor tests, with all six native jars on the class path as a user has them. */
@Tag("full")
class PlatformMatrixTest {
  @ParameterizedTest(name = "JDK {0}")
  @ValueSource(ints = {11, 17, 21, 25})
  void onEachJdk(int version) {
    Child jvm = Child.java(Tools.jdk(version));
    if (version >= 17) {
      jvm.args("--enable-native-access=ALL-UNNAMED");
    }
    assertThat(runSlice(jvm)).contains("system: Linux amd64\n", "java: " + version + "\n");
  }

  @Test
  void inAWindowsJvmUnderWine() {
    assertThat(runSlice(Tools.windowsJava())).contains("system: Windows amd64\n");
  }

  @Test
  void inAnAarch64JvmUnderQemu() {
    Path root = Tools.provision("aarch64-root");
    Child jvm = Child.java(root.resolve("java")).under("qemu-aarch64", "-L", root);
    assertThat(runSlice(jvm)).contains("system: Linux aarch64\n");
  }

  /** The model qemu64 has SSE3 and nothing later, and faults on any other instruction. */
  @Test
  void onAnX86WithoutAvx() {
    Child jvm = Child.java(Tools.jdk(17)).under(Tools.program("qemu-x86_64"), "-cpu", "qemu64");
    // Compiled Java code takes signals, whose stack frames qemu 7 misaligns.
    assertThat(runSlice(jvm.args("-Xint", "-XX:+PrintFlagsFinal")))
        .containsPattern("UseAVX +=\\s+0 ")
        .containsPattern("UseSSE +=\\s+3 ");
  }

  private static String runSlice(Child jvm) {
    List<Path> classPath = new ArrayList<>(List.of(Packaged.programs(), Packaged.coreJar()));
    classPath.addAll(Packaged.paths("crossJars"));
    classPath.addAll(Packaged.paths("slice"));
    Path tests =
        classPath.stream()
            .filter(jar -> jar.toString().endsWith("-tests.jar"))
            .findFirst()
            .orElseThrow();

    Outcome outcome =
        jvm.args("-Xcheck:jni")
            .classPath(classPath)
            .args(PortableSlice.class.getName(), tests)
            .run();

    assertThat(outcome.expectSuccess().out()).containsPattern("passed: ([1-9]\\d*) of \\1\n");
    assertThat(outcome.out() + outcome.err()).doesNotContain("in native method", "WARNING: JNI");
    return outcome.out();
  }
}
