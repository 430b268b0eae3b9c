package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.ALL_SURVIVED;
import static dev.tenon.formats.Fixtures.inFolderThenEmptied;
import static dev.tenon.formats.Fixtures.program;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class OtherHostsTest {
  @TempDir Path folder;

  @Test
  void windows() {
    Child jvm =
        Tools.windowsJava()
            .property("tenon.device", "cpu")
            .classPath(
                Packaged.coreJar(), Packaged.nativeJar("windows-x86_64"), Packaged.programs())
            .args(RoundTrip.class.getName(), folder, 300_000);
    assertThat(inFolderThenEmptied(jvm, folder)).isEqualTo(ALL_SURVIVED + "cpu\n");
  }

  @Test
  void aTensorOnAGpuCanBeWritten() {
    Child jvm =
        Child.java()
            .property("tenon.cuda.driver", Packaged.path("double"))
            .property("tenon.device", "cuda");
    assertThat(inFolderThenEmptied(program(jvm, RoundTrip.class, folder, 5), folder))
        .isEqualTo(ALL_SURVIVED + "cuda:0\n");
  }
}
