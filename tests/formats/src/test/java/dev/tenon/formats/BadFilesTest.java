package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.noise;
import static dev.tenon.formats.Fixtures.small;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.DType;
import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Bad files as a caller meets them. The crate's own tests go through the causes one by one. */
class BadFilesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void theFileAndTheCauseAreNamed(Format format) throws IOException {
    byte[] good = format.bytes(small());
    Map<String, byte[]> files =
        Map.of(
            "Git LFS pointer", "version https://git-lfs.github.com/spec/v1\n".getBytes(UTF_8),
            "HTML page", "<!DOCTYPE html>\n<title>404</title>".getBytes(UTF_8),
            "empty", new byte[0],
            "truncated", Arrays.copyOf(good, good.length - 1));
    Path file = folder.resolve("model");
    for (Map.Entry<String, byte[]> bad : files.entrySet()) {
      Files.write(file, bad.getValue());
      assertThatThrownBy(() -> format.read(file))
          .isExactlyInstanceOf(IOException.class)
          .hasMessageStartingWith(file + ": ")
          .hasMessageContaining(bad.getKey());
      assertThatIOException()
          .isThrownBy(() -> format.read(new ByteArrayInputStream(bad.getValue())))
          .withMessageStartingWith("the stream: ")
          .withMessageContaining(bad.getKey());
    }
  }

  @Test
  void aHeaderThatClaimsTerabytesIsAFaultOfTheFileNotOfMemory() throws IOException {
    String good = new String(Format.NPY.bytes(small()), ISO_8859_1);
    byte[] bad =
        good.replace("(2, 3), }            ", "(2000000000000, 3), }").getBytes(ISO_8859_1);
    Path file = Files.write(folder.resolve("x"), bad);
    String cause = "its header is wrong: it should have 24000000000128 bytes, but has 152";
    assertThatIOException().isThrownBy(() -> Npy.read(file)).withMessageEndingWith(cause);
    assertThatIOException()
        .isThrownBy(() -> Npy.read(new ByteArrayInputStream(bad)))
        .withMessageEndingWith(cause);
  }

  /** Any other exception, such as for a panic or for memory, fails the test. */
  @ParameterizedTest
  @EnumSource
  void seededDamageGivesATensorOrAnIoException(Format format) throws IOException {
    byte[] good = format.bytes(small());
    Random random = new Random(7);
    int refused = 0;
    for (int round = 0; round < 1000; round++) {
      byte[] bytes = good.clone();
      for (int hits = 1 + random.nextInt(3); hits > 0; hits--) {
        bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      }
      try (Tensor read = format.read(new ByteArrayInputStream(bytes))) {
        if (format == Format.NPZ || format == Format.NPZ_DEFLATED) {
          assertThat(exactly(read)).as("round %d", round).isEqualTo(exactly(small()));
        }
      } catch (IOException e) {
        assertThat(e).hasMessageStartingWith("the stream: ");
        refused++;
      }
    }
    assertThat(refused).isBetween(500, 999);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void noFileIsLeftOpenOrMapped() throws IOException {
    Path good = folder.resolve("good");
    Npy.write(good, noise(DType.INT8, 1 << 20));
    try (Tensor read = Npy.read(good)) {
      assertThat(read.size()).isEqualTo(1 << 20);
      assertThatIOException().isThrownBy(() -> Npz.read(good));
      assertThatIllegalArgumentException().isThrownBy(() -> Safetensors.read(good, null));
      assertThat(Files.readString(Path.of("/proc/self/maps"), ISO_8859_1))
          .doesNotContain(folder.toString());
      for (File descriptor : new File("/proc/self/fd").listFiles()) {
        assertThat(descriptor.getCanonicalPath()).doesNotStartWith(folder.toRealPath().toString());
      }
    }
  }
}
