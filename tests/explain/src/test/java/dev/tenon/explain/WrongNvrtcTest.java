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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * From the field: a JNI library linked to NVRTC 11.0 meets a later toolkit in {@code /opt/cuda}.
 *
 * <p>The full tests use JCuda's real library and NVIDIA's real NVRTC 11.8. The driver and NVRTC
 * 11.0 and 11.1 are stand-ins, as is the JNI library of the other tests.
 */
@EnabledOnOs(OS.LINUX)
class WrongNvrtcTest {
  @TempDir Path folder;

  /** A JVM to which {@code libraries} is {@code /opt/cuda/lib64}, and that sees no other CUDA. */
  private Child javaWithToolkit(Path libraries) throws IOException {
    Tools.require(Child.command("unshare", "-Urm", "true").run().status() == 0, "no namespaces");
    // What is in /opt stays visible, since the JDK or the checkout may be there.
    String script =
        """
        set -e
        mount --rbind /opt "$1" && mount -t tmpfs none /opt
        find "$1" -mindepth 1 -maxdepth 1 ! -name 'cuda*' -exec ln -s {} /opt ';'
        mkdir -p /opt/cuda/lib64 && mount --bind "$0" /opt/cuda/lib64
        shift && exec "$@"
        """;
    Path oldOpt = Files.createTempDirectory(folder, "opt");
    return Child.java()
        .under("unshare", "-Urm", "sh", "-c", script, libraries, oldOpt)
        .env("LC_ALL", "C")
        .unsetEnv("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV");
  }

  private Path standInJni(Path nvrtc) throws IOException {
    String source =
        "int nvrtcVersion(void); int JNI_OnLoad(void) { return 0x10008 + nvrtcVersion(); }";
    return StandIns.so(folder.resolve("app/libJNvrtc.so"), source, nvrtc);
  }

  @Test
  void theReportNamesBothVersions() throws IOException {
    Path jni = standInJni(StandIns.nvrtc(folder.resolve("unknown"), "11.0", "221"));
    Path toolkit = StandIns.nvrtc(folder.resolve("toolkit"), "11.1", "105").getParent();
    String json = Explain.load(javaWithToolkit(toolkit), jni).get(0);

    assertThat(onlyError(json, "DEPENDENCY_VERSION_MISMATCH").toString().lines())
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .isEqualTo(
                        "libJNvrtc.so needs NVRTC 11.0 (libnvrtc.so.11.0), but this machine has"
                            + " NVRTC 11.1 [DEPENDENCY_VERSION_MISMATCH]"),
            line ->
                assertThat(line)
                    .isEqualTo("  found     /opt/cuda/lib64/libnvrtc.so.11.1 (11.1.105)"),
            line ->
                assertThat(line)
                    .startsWith("  searched  LD_LIBRARY_PATH (unset), ld.so.cache, ")
                    .contains("/opt/cuda", "/usr/local/cuda*"),
            line ->
                assertThat(line)
                    .isEqualTo(
                        "  fix       use a build of that library made for CUDA 11.1, or install"
                            + " CUDA 11.0 beside it"),
            line ->
                assertThat(line)
                    .endsWith("   a symbolic link will not work: the symbols are versioned"),
            line ->
                assertThat(line)
                    .isEqualTo(
                        "  system    libnvrtc.so.11.0: cannot open shared object file: No such file"
                            + " or directory"));
  }

  @Test
  void aSymbolicLinkDoesNotWork() throws IOException {
    Path jni = standInJni(StandIns.nvrtc(folder.resolve("unknown"), "11.0", "221"));
    Path newer = StandIns.nvrtc(folder.resolve("toolkit"), "11.1", "105");
    Files.createSymbolicLink(newer.resolveSibling("libnvrtc.so.11.0"), newer.getFileName());
    Child java = Child.java().env("LD_LIBRARY_PATH", newer.getParent());
    assertThat(onlyError(Explain.load(java, jni).get(0), "DEPENDENCY_VERSION_MISMATCH").summary())
        .endsWith("libnvrtc.so.11.0 is really NVRTC 11.1 (libnvrtc.so.11.1)");
  }

  @Test
  void preloadMakesTheSameLoadSucceed() throws IOException {
    Path wanted = StandIns.nvrtc(folder.resolve("cuda-11.0/lib64"), "11.0", "221");
    Path toolkit = StandIns.nvrtc(folder.resolve("toolkit"), "11.1", "105").getParent();
    Child java = javaWithToolkit(toolkit).env("CUDA_HOME", folder.resolve("cuda-11.0"));
    assertMendedByPreload(Explain.load(java, standInJni(wanted), "preload"), wanted);
  }

  @Test
  @Tag("full")
  void withJCudasRealLibraryAndARealToolkit() throws IOException {
    Path jni =
        RealFiles.unpack(
            "jcudaNatives",
            "lib/libJNvrtc-11.0.0-linux-x86_64.so",
            folder.resolve("app/libJNvrtc.so"));
    String withoutGpu =
        "int cuDriverGetVersion(int *v) { *v = 11080; return 0; } int cuInit() { return 100; }";
    Path driver = StandIns.so(folder.resolve("driver/libcuda.so.1"), withoutGpu).getParent();
    List<Path> jars = List.of(Packaged.nativeJar(), Packaged.path("jcuda"));

    Child java = javaWithToolkit(RealFiles.nvrtc()).env("LD_LIBRARY_PATH", driver);
    String json = Explain.load(java, jars, jni).get(0);
    assertThat(onlyError(json, "DEPENDENCY_VERSION_MISMATCH").toString())
        .startsWith(
            "libJNvrtc.so needs NVRTC 11.0 (libnvrtc.so.11.0), but this machine has NVRTC 11.8 ")
        .contains("/opt/cuda/lib64/libnvrtc.so.11.2 (11.8.89)", "a symbolic link will not work");

    Path wanted = StandIns.nvrtc(folder.resolve("cuda-11.0/lib64"), "11.0", "221");
    java = javaWithToolkit(RealFiles.nvrtc()).env("LD_LIBRARY_PATH", driver);
    java.env("CUDA_HOME", folder.resolve("cuda-11.0"));
    assertMendedByPreload(Explain.load(java, jars, jni, "preload"), wanted);
  }

  private static void assertMendedByPreload(List<String> attempts, Path nvrtc) {
    assertThat(onlyError(attempts.get(0), "DEPENDENCY_MISSING").toString())
        .contains(nvrtc + " (11.0.221)", "Cuda.preload");
    assertThat(attempts.get(1)).isEqualTo("loaded");
  }
}
