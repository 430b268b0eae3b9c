package dev.tenon.internal.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NvidiaHardwareTest {
  @ParameterizedTest
  @CsvSource({"0x10de, 0x030200, true", "0x10de, 0x040300, false", "0x1002, 0x030000, false"})
  void onlyNvidiasGpusCount(String vendor, String kind, boolean expected, @TempDir Path root)
      throws IOException {
    Path device = Files.createDirectories(root.resolve("sys/bus/pci/devices/0"));
    Files.writeString(device.resolve("vendor"), vendor + "\n");
    Files.writeString(device.resolve("class"), kind + "\n");
    assertThat(NvidiaHardware.presentUnder(root.toFile())).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"nvidia0, true", "nvidiactl, false"})
  void theControlNodeAloneIsNoGpu(String node, boolean expected, @TempDir Path root)
      throws IOException {
    Files.createFile(Files.createDirectory(root.resolve("dev")).resolve(node));
    assertThat(NvidiaHardware.presentUnder(root.toFile())).isEqualTo(expected);
  }
}
