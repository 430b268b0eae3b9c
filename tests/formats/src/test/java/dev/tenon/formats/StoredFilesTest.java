package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.several;
import static dev.tenon.formats.Fixtures.small;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that Tenon 0.1.0 wrote. Users have such files, so these are never made again. */
class StoredFilesTest {
  private static InputStream stored(String name) {
    return StoredFilesTest.class.getResourceAsStream("/stored/0.1.0" + name);
  }

  @Test
  void npy() throws IOException {
    assertThat(exactly(Npy.read(stored(".npy")))).isEqualTo(exactly(small()));
  }

  @ParameterizedTest
  @ValueSource(strings = {".npz", "-deflated.npz"})
  void npz(String name) throws IOException {
    assertThat(exactly(Npz.read(stored(name)))).isEqualTo(exactly(several()));
  }

  @Test
  void safetensors() throws IOException {
    assertThat(exactly(Safetensors.read(stored(".safetensors")))).isEqualTo(exactly(several()));
    assertThat(Safetensors.readMetadata(stored(".safetensors"))).isEqualTo(Map.of("step", "12"));
  }

  @Test
  void serializedTensor() throws Exception {
    Tensor read = (Tensor) new ObjectInputStream(stored(".ser")).readObject();
    assertThat(exactly(read)).isEqualTo(exactly(small()));
  }

  /** Not the deflated archive, whose bytes depend on the JDK's zlib. */
  @Test
  void equalTensorsStillGiveTheSameBytes() throws IOException {
    ByteArrayOutputStream npz = new ByteArrayOutputStream();
    Npz.write(npz, several());
    assertThat(stored(".npz")).hasBinaryContent(npz.toByteArray());
    ByteArrayOutputStream safetensors = new ByteArrayOutputStream();
    Safetensors.write(safetensors, several(), Map.of("step", "12"));
    assertThat(stored(".safetensors")).hasBinaryContent(safetensors.toByteArray());
  }
}
