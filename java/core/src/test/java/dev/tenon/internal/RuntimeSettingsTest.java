package dev.tenon.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RuntimeSettingsTest {
  @ParameterizedTest
  @CsvSource({"100, 100", "100b, 100", "2k, 2048", "' 3 MiB ', 3145728", "1.5GB, 1610612736"})
  void sizes(String text, long bytes) {
    assertThat(RuntimeSettings.parseSize(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {" ", "g", "-1g", "1.5", "1,5g", "50%", "1e9", "1gg", "99999999999t"})
  void whatIsNoSize(String text) {
    assertThat(RuntimeSettings.parseSize(text)).isEqualTo(-1);
  }
}
