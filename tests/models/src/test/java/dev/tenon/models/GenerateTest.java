package dev.tenon.models;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.tenon.Device;
import dev.tenon.Index;
import dev.tenon.Npz;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.Tokenizer;
import dev.tenon.examples.Llama;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Generate, against transformers in {@code float32}. */
@Tag("full")
class GenerateTest {
  private static final String CHAT =
      """
      <|im_start|>user
      What is the capital of France? Answer in a sentence.<|im_end|>
      <|im_start|>assistant
      """;

  @TempDir Path folder;

  private static Path smolLm() {
    return Tools.model("HuggingFaceTB/SmolLM2-135M-Instruct");
  }

  @Test
  void smolLmGivesTheSameTokensAndLogits() throws IOException {
    agrees(smolLm(), Tokenizer.read(smolLm()).encode(CHAT).ids());
  }

  @Test
  void soDoesAShardedLlama3OverAPromptOfTwoParts() throws IOException {
    Path model = folder.resolve("tiny");
    reference("tiny", model);
    assertThat(model.resolve("model.safetensors.index.json")).exists();
    agrees(model, IntStream.range(0, 600).map(i -> i * i % 300).toArray());

    assertThat(Examples.refusal(Examples.run("Generate", model, "--ids", "1,300")))
        .contains("300 is out of range");
    assertThat(Examples.refusal(Examples.run("Generate", model, "--ids", "1", "--tokens", 1024)))
        .contains("takes 1024 in all");
    Path index = model.resolve("model.safetensors.index.json");
    Files.writeString(index, Files.readString(index).replaceFirst("\"lm_head.weight\".*,", ""));
    assertThat(Examples.refusal(Examples.run("Generate", model, "--ids", "1")))
        .contains("has no tensor lm_head.weight");
  }

  @Test
  void textIsStreamedUntilItEnds() {
    String greedy = generated("--temperature", 0, "--dtype", "float16");
    assertThat(greedy).endsWith("The capital of France is Paris.\n");
    String sampled = generated("--temperature", 5, "--tokens", 12);
    assertThat(sampled)
        .isNotEqualTo(greedy)
        .isEqualTo(generated("--temperature", 5, "--tokens", 12));
    assertThat(generated("--temperature", 5, "--tokens", 12, "--seed", 1)).isNotEqualTo(sampled);
  }

  @Test
  void theEndsOfTheGenerationConfigCount() throws IOException {
    for (String name : List.of("config.json", "tokenizer.json", "model.safetensors")) {
      Files.copy(smolLm().resolve(name), folder.resolve(name));
    }
    // 504 is "The".
    Files.writeString(folder.resolve("generation_config.json"), "{\"eos_token_id\": [0, 504]}");
    String out =
        Examples.run("Generate", folder, "--prompt", CHAT, "--temperature", 0)
            .expectSuccess()
            .out();
    assertThat(out).endsWith("\nThe\n");
  }

  private static String generated(Object... options) {
    Object[] all = Arrays.copyOf(new Object[] {smolLm(), "--prompt", CHAT}, 3 + options.length);
    System.arraycopy(options, 0, all, 3, options.length);
    return Examples.run("Generate", all).expectSuccess().out();
  }

  private void agrees(Path model, int[] prompt) throws IOException {
    String ids = Arrays.stream(prompt).mapToObj(Integer::toString).collect(joining(","));
    reference(model, ids, 40, folder.resolve("wanted.npz"));
    Map<String, Tensor> wanted = Npz.read(folder.resolve("wanted.npz"));
    int[] tokens = wanted.get("ids").toIntArray();

    String out =
        Examples.run("Generate", model, "--ids", ids, "--tokens", 40, "--json")
            .expectSuccess()
            .out();
    JsonObject json = JsonParser.parseString(out).getAsJsonObject();
    assertThat(json.keySet()).containsExactly("ids", "promptTokensPerSecond", "tokensPerSecond");
    assertThat(json.get("ids")).isEqualTo(JsonParser.parseString(Arrays.toString(tokens)));

    Scope.run(
        () -> {
          Llama llama = new Llama(model, Device.cpu(), null);
          double worst = 0;
          for (int i = 0; i < tokens.length; i++) {
            Tensor logits = i == 0 ? llama.read(prompt) : llama.read(tokens[i - 1]);
            worst =
                Math.max(worst, Examples.distance(logits, wanted.get("logits").get(Index.at(i))));
          }
          System.out.println(model.getFileName() + ": the logits differ by " + worst);
          assertThat(worst).isLessThan(1e-3);
        });
  }

  private static void reference(Object... arguments) {
    Examples.python(Tools.pythonWithTransformers(), "generate_reference.py", arguments);
  }
}
