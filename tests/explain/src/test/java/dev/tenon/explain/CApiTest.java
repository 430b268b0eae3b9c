package dev.tenon.explain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class CApiTest {
  @Test
  void explainsFilesAndText(@TempDir Path folder) throws IOException {
    Path dependency = StandIns.so(folder.resolve("elsewhere/libdep.so"), "");
    Path jni = StandIns.so(folder.resolve("libjni.so"), "", dependency);
    Path program = folder.resolve("explain");
    Child.command("cc", Packaged.root().resolve("tests/explain/src/test/resources/explain.c"))
        .args("-I", Packaged.root().resolve("native/bridge/include"), "-o", program)
        .args(Packaged.library(), "-Wl,-rpath," + Packaged.library().getParent())
        .run()
        .expectSuccess();

    Outcome outcome = Child.command(program, jni, "::" + dependency.getParent()).run();
    assertThat(outcome.expectSuccess().out().lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("1 {\"schema\":1").contains("DEPENDENCY_MISSING"),
            line -> assertThat(line).startsWith("0 {\"schema\":1,\"findings\":[]"),
            line -> assertThat(line).isEqualTo("2 path is NULL"),
            line -> assertThat(line).startsWith("1 {").contains("SYMBOL_MISSING"),
            line -> assertThat(line).isEqualTo("2 text is NULL"));
  }
}
