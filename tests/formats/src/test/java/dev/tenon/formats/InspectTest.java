package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.small;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.tenon.DType;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InspectTest {
  @TempDir Path folder;

  private static Outcome inspect(Object... arguments) {
    return Child.java().args("-jar", Packaged.distJar(), "inspect").args(arguments).run();
  }

  private static JsonObject json(Outcome outcome) {
    return JsonParser.parseString(outcome.out()).getAsJsonObject();
  }

  @Test
  void printsATableThatCannotDriveTheTerminal() throws IOException {
    Path file = folder.resolve("named-wrongly.npy");
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    tensors.put("weight", Tensor.zeros(DType.BFLOAT16, 384, 4));
    tensors.put("\033[2J", Tensor.scalar(1L));
    Safetensors.write(file, tensors, Map.of("format", "pt\n"));
    assertThat(inspect(file).expectSuccess().out())
        .isEqualTo(
            """
            %s: safetensors, 2 tensors, 3.0 KiB
              name       dtype     shape     bytes
              weight     bfloat16  [384, 4]   3072
              \\u001b[2J  int64     []            8
              metadata  format = pt\\u000a
            """
                .formatted(file));
  }

  @ParameterizedTest
  @CsvSource({"NPY,npy,null", "NPZ_DEFLATED,npz,x", "SAFETENSORS,safetensors,x"})
  void printsJson(Format format, String formatName, String name) throws IOException {
    Path file = folder.resolve("x");
    format.write(file, small());
    String expected =
        """
        {schema: 1, findings: [], path: %s, format: %s, metadata: {},
         tensors: [{name: %s, dtype: float32, shape: [2, 3], bytes: 24, unsupported: null}]}
        """
            .formatted(new Gson().toJson(file.toString()), formatName, name);
    assertThat(json(inspect("--json", file).expectSuccess()))
        .isEqualTo(JsonParser.parseString(expected));
  }

  @Test
  void listsWhatItCannotReadAndSaysSo() {
    String header = "{\"q\":{\"dtype\":\"F8_E4M3\",\"shape\":[2],\"data_offsets\":[0,2]}}";
    String bytes = (char) header.length() + "\0".repeat(7) + header + "ab";
    Outcome outcome =
        Child.java().args("-jar", Packaged.distJar(), "inspect", "-").input(bytes).run();
    assertThat(outcome.expectStatus(1).out())
        .contains("q     F8_E4M3  [2]        2", "floats of under 16 bits", "[DTYPE_UNSUPPORTED]");
  }

  @Test
  void aBadFileIsAFinding() throws IOException {
    Path file = folder.resolve("x");
    assertThat(inspect(file).expectStatus(1).out())
        .contains(file + ": no such file [FILE_UNREADABLE]");
    Files.writeString(file, "version https://git-lfs.github.com/spec/v1\n");
    JsonObject finding =
        json(inspect(file, "--json").expectStatus(1))
            .getAsJsonArray("findings")
            .get(0)
            .getAsJsonObject();
    assertThat(finding.get("code").getAsString()).isEqualTo("FILE_DAMAGED");
    assertThat(finding.get("summary").getAsString())
        .startsWith(file + ": ")
        .contains("git lfs pull");
    assertThat(inspect().expectStatus(2).err()).contains("inspect FILE");
  }
}
