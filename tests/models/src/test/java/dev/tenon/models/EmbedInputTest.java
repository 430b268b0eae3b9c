package dev.tenon.models;

import static dev.tenon.models.Examples.distance;
import static dev.tenon.models.Examples.refusal;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.tenon.Device;
import dev.tenon.Npy;
import dev.tenon.Tensor;
import dev.tenon.examples.SentenceEmbedder;
import dev.tenon.examples.WordPiece;
import dev.tenon.testing.Outcome;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How Embed takes its files, as people save them and when they are wrong. */
class EmbedInputTest {
  private static final String BOM = "\uFEFF";
  private static final List<String> LINES = List.of("The cats sat.", "", "Café 猫", "cat");
  private static final double ROUNDING = 1e-5;

  @TempDir Path folder;
  private Path model;
  private Path input;
  private Path output;

  @BeforeEach
  void writeFiles() throws IOException {
    model = TinyBert.write(folder.resolve("model"));
    input = Files.write(folder.resolve("sentences.txt"), LINES);
    output = folder.resolve("out.npy");
  }

  @ParameterizedTest
  @CsvSource({"UTF-8,false,LF", "UTF-8,true,CRLF", "UTF-16LE,true,CRLF", "UTF-16BE,true,CR"})
  void readsEachFileHoweverItWasSaved(String charset, boolean marked, String ending)
      throws IOException {
    Tensor expected = embedder().embed(LINES);
    String newline = ending.replace("CR", "\r").replace("LF", "\n");
    for (Path file : List.of(input, model.resolve("vocab.txt"), model.resolve("config.json"))) {
      String text = String.join(newline, Files.readAllLines(file));
      Files.writeString(file, (marked ? BOM : "") + text, Charset.forName(charset));
    }

    embed().expectSuccess();

    assertThat(distance(Npy.read(output), expected)).isLessThan(ROUNDING);
  }

  @Test
  void aRowDependsOnItsOwnLineAlone() throws IOException {
    // Enough tokens for several batches, in no order of length.
    List<String> lines = IntStream.range(0, 60).mapToObj(i -> "cat ".repeat(i * 37 % 300)).toList();
    SentenceEmbedder embedder = embedder();

    Tensor alone = Tensor.concat(lines.stream().map(List::of).map(embedder::embed).toList(), 0);

    assertThat(distance(embedder.embed(lines), alone)).isLessThan(ROUNDING);
    assertThat(distance(alone.slice(0, 0, 1), alone.slice(0, 1, 2))).isGreaterThan(100 * ROUNDING);
  }

  @Test
  void splitsWordsIntoPiecesAndKeepsTheLastTokenWhenItCuts() throws IOException {
    WordPiece tokenizer = new WordPiece(model.resolve("vocab.txt"), TinyBert.VOCABULARY.size());

    assertThat(tokenizer.encode("CAFÉS猫.catx", 256)).containsExactly(2, 9, 6, 10, 8, 1, 3);
    assertThat(tokenizer.encode("the cats sat", 4)).containsExactly(2, 4, 5, 3);
    assertThat(tokenizer.encode("", 4)).containsExactly(2, 3);
  }

  @Test
  void anEmptyFileGivesNoRows() throws IOException {
    Files.writeString(input, "");

    embed().expectSuccess();

    assertThat(Npy.read(output).shape()).containsExactly(0, TinyBert.WIDTH);
  }

  @Test
  void namesTheLineThatIsNotUtf8AndKeepsTheOldOutput() throws IOException {
    Files.writeString(output, "earlier results");

    Files.writeString(input, "cat\r\ncat\r\ncafé\r\n", ISO_8859_1);
    assertThat(refusal(embed())).contains("sentences.txt: line 3 is not UTF-8");
    Files.writeString(input, "cat\n", UTF_16LE);
    assertThat(refusal(embed())).contains("sentences.txt: line 1 is not UTF-8");

    assertThat(output).hasContent("earlier results");
  }

  @Test
  void namesAMissingFile() throws IOException {
    Files.delete(model.resolve("vocab.txt"));
    assertThat(refusal(embed())).contains("vocab.txt: no such file");
    Files.delete(model.resolve("model.safetensors"));
    assertThat(refusal(embed())).contains("model.safetensors");
  }

  @Test
  void namesWeightsThatAreCutShort() throws IOException {
    Path weights = model.resolve("model.safetensors");
    Files.write(weights, Arrays.copyOf(Files.readAllBytes(weights), 5000));

    assertThat(refusal(embed())).contains("model.safetensors");
  }

  @Test
  void refusesAnOutputThatIsAnInputOrHasNoFolder() throws IOException {
    output = folder.resolve("./sentences.txt");
    assertThat(refusal(embed())).contains("is an input");
    assertThat(Files.readAllLines(input)).isEqualTo(LINES);

    output = folder.resolve("absent/out.npy");
    assertThat(refusal(embed())).contains("there is no folder");
  }

  @Test
  void refusesAVocabularyWhoseIdsHaveShifted() throws IOException {
    Files.writeString(model.resolve("vocab.txt"), "\n" + String.join("\n", TinyBert.VOCABULARY));

    assertThatIOException()
        .isThrownBy(this::embedder)
        .withMessageContaining("vocab.txt: has 12 lines, but the model needs 11");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"bert\"|\"mpnet\"|model_type is \"mpnet\", but must be \"bert\"",
        "heads\": 2|heads\": 3|num_attention_heads is 3, but must be a divisor of 8",
        "heads\": 2|heads\": \"2\"|but must be a number",
        "heads\": 2|heads\": 0|but must be a positive whole number",
        "layers\": 1|layers\": 2|num_hidden_layers is 2, but must be 1",
        "layer_norm_eps|eps|has no layer_norm_eps",
        "1e-12,|1e-12|is not JSON: expected ',' or '}' on line 6",
        "{|<html>|is not JSON: expected a value on line 1",
      })
  void namesWhatIsWrongInTheConfig(String right, String wrong, String message) throws IOException {
    Files.writeString(model.resolve("config.json"), TinyBert.CONFIG.replace(right, wrong));

    assertThatIOException()
        .isThrownBy(this::embedder)
        .withMessageContainingAll("config.json: ", message);
  }

  @Test
  void badUsageHasItsOwnStatus() {
    assertThat(Examples.run("Embed", model, input).expectStatus(2).err())
        .contains("expected 3 paths, but got 2", "usage: Embed");
    assertThat(Examples.run("Embed", "--device=tpu", model, input, output).expectStatus(2).err())
        .contains("--device takes auto, cpu, cuda or cuda:N");
  }

  @Test
  void aGpuThatIsNotThereIsNoSilentFallback() {
    Outcome outcome = Examples.run("Embed", model, input, output, "--device", "cuda:99");

    assertThat(outcome.expectStatus(1).err()).containsPattern("^error: .*\\[[A-Z_]+]");
    assertThat(outcome.err()).doesNotContain("\tat ");
    assertThat(output).doesNotExist();
  }

  private SentenceEmbedder embedder() throws IOException {
    return new SentenceEmbedder(model, Device.cpu());
  }

  private Outcome embed() {
    return Examples.run("Embed", "--device", "cpu", model, input, output);
  }
}
