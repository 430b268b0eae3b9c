package dev.tenon.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest {
  @Test
  void readsEveryKindOfValue() {
    assertThat(
            Json.parse(
                " [null, true,false, -9223372036854775808, 1.5e3, {\"a\" : []}, \"\\n\\/\"] "))
        .isEqualTo(
            Arrays.asList(
                null, true, false, Long.MIN_VALUE, 1500.0, Map.of("a", List.of()), "\n/"));
  }

  @Test
  void everyCharacterSurvivesAsPrintableAscii() {
    StringBuilder all = new StringBuilder();
    for (int c = 0; c <= Character.MAX_VALUE; c++) {
      all.append((char) c);
    }
    String json = Json.write(all.toString());
    assertThat(json.chars().allMatch(c -> c >= ' ' && c <= '~')).isTrue();
    assertThat(Json.parse(json)).isEqualTo(all.toString());
  }

  @Test
  void writesWhatJsonLacksAsStrings() {
    assertThat(Json.write(List.of(Path.of("a"), Double.NaN, 2))).isEqualTo("[\"a\",\"NaN\",2]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "[1,]", "{\"a\"}", "{a:1}", "01", "1 2", "\"a", "\"\\x\"", "\"\\u12\"", "nul"})
  void refusesWhatIsNotJson(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Json.parse(text))
        .withMessageMatching("not JSON: expected .* at character \\d+");
  }

  @Test
  void refusesNestingThatWouldOverflowTheStack() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Json.parse("[".repeat(100_000)))
        .withMessageContaining("nesting");
  }
}
