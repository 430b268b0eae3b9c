package dev.tenon.cudaresolve;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.tenon.Finding;
import dev.tenon.Report;
import dev.tenon.testing.Outcome;
import java.util.List;
import java.util.Locale;

/** A report in JSON, as a child printed it. */
record Diagnosis(String json) {
  /** Also checks that the exit status is the one that the findings call for. */
  static Diagnosis of(Outcome outcome) {
    assertThat(outcome.out()).as("%s", outcome).startsWith("{");
    outcome.expectStatus(Report.fromJson(outcome.out()).hasErrors() ? 1 : 0);
    return new Diagnosis(outcome.out());
  }

  /** Each finding as its severity and code, such as {@code info NO_DEVICE}. */
  List<String> codes() {
    return Report.fromJson(json).findings().stream()
        .map(it -> it.severity().name().toLowerCase(Locale.ROOT) + " " + it.code())
        .toList();
  }

  /** Checks that these are all the findings, and returns the first. */
  Finding expect(String... codes) {
    assertThat(codes()).as("%s", Report.fromJson(json)).containsExactly(codes);
    return codes.length == 0 ? null : Report.fromJson(json).findings().get(0);
  }

  /** The text at a path such as {@code cuda.gpus.0.name}; null for JSON's null. */
  String at(String path) {
    JsonElement value = JsonParser.parseString(json);
    for (String key : path.split("\\.", -1)) {
      value =
          value.isJsonArray()
              ? value.getAsJsonArray().get(Integer.parseInt(key))
              : value.getAsJsonObject().get(key);
      assertThat(value).as("%s in %s", path, json).isNotNull();
    }
    if (value.isJsonNull()) {
      return null;
    }
    return value.isJsonPrimitive() ? value.getAsString() : value.toString();
  }
}
