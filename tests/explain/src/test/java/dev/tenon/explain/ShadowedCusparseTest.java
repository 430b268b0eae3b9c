package dev.tenon.explain;

import static dev.tenon.explain.Explain.onlyError;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Finding;
import dev.tenon.internal.cli.Main;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * From the field: the {@code cusparse64_10.dll} that is found first lacks a procedure.
 *
 * <p>{@code jnicusparse.dll} is JavaCPP's real one, for CUDA 10.2. Both copies of cuSPARSE are
 * stand-ins. Wine loads a DLL that lacks a procedure, which Windows doesn't, so the file is
 * explained, and not a failure.
 */
@Tag("full")
class ShadowedCusparseTest {
  private static final String PROCEDURE = "cusparseDcsrgeam2";

  @TempDir static Path folder;
  private static Path jni;
  private static Path older;
  private static Path newer;

  @BeforeAll
  static void install() throws IOException {
    String entry = "org/bytedeco/cuda/windows-x86_64/jnicusparse.dll";
    jni = RealFiles.unpack("javacppCuda", entry, folder.resolve("app/jnicusparse.dll"));
    List<String> procedures = new ArrayList<>(RealFiles.imports(jni, "cusparse64_10.dll"));
    newer = cusparse("v10.2", "10.3.1", procedures);
    assertThat(procedures.remove(PROCEDURE)).isTrue();
    older = cusparse("v10.1", "10.1.105", procedures);
  }

  private static Path cusparse(String toolkit, String version, List<String> procedures)
      throws IOException {
    Path resource = StandIns.versionResource(folder.resolve(toolkit), "SPARSE BLAS", version);
    return StandIns.dll(folder.resolve(toolkit + "/bin/cusparse64_10.dll"), procedures, resource);
  }

  private static String summary(Object older, Object newer) {
    return "jnicusparse.dll needs %s, which %s (10.1.105) lacks; it hides %s (10.3.1)"
        .formatted(PROCEDURE, older, newer);
  }

  @Test
  void fromLinux() {
    String path = older.getParent() + ":" + newer.getParent();
    assertThat(onlyError(Explain.report(jni, "--path", path), "SYMBOL_MISSING").summary())
        .isEqualTo(summary(older, newer));

    String mended = newer.getParent() + ":" + older.getParent();
    assertThat(Explain.errors(Explain.report(jni, "--path", mended))).isEmpty();
  }

  @Test
  void onWindowsWithTheGoodCopyOffPathAndOddEntriesOnIt() {
    String quoted = "\"" + Tools.windowsPath(newer.getParent()) + "\"";
    String json =
        Tools.windowsJava()
            .env("WINEPATH", quoted + ";;" + Tools.windowsPath(older.getParent()))
            .classPath(Packaged.coreJar(), Packaged.nativeJar("windows-x86_64"))
            .args(Main.class.getName(), "explain", jni, "--json")
            .run()
            .expectStatus(1)
            .out();
    Finding finding = onlyError(json, "SYMBOL_MISSING");
    assertThat(finding.summary())
        .isEqualTo(summary(Tools.windowsPath(older), Tools.windowsPath(newer)));
    assertThat(finding.toString()).contains("found first, through PATH", "remove the quotes");
  }
}
