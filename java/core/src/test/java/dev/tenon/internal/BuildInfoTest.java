package dev.tenon.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Tenon;
import dev.tenon.internal.jni.Natives;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("portable")
class BuildInfoTest {
  @Test
  void javaAndTheLibraryCarryOneBuildId() {
    Tenon.load();
    assertThat(Natives.buildId()).isEqualTo(BuildInfo.BUILD_ID).startsWith(BuildInfo.VERSION + "+");
  }
}
