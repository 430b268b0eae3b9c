package dev.tenon.models;

import static dev.tenon.models.Examples.distance;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Npy;
import dev.tenon.Tensor;
import dev.tenon.examples.WordPiece;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Embed with the real model, against Hugging Face's tokenizers and ONNX Runtime. */
@Tag("full")
class MiniLmTest {
  private static final List<String> SENTENCES =
      List.of(
          "The quick brown fox jumps over the lazy dog.",
          "Crème brûlée, naïve façade, Ångström, İstanbul, Straße, Tiếng Việt, Łódź",
          "Decomposed: cre" + text(0x300) + "me, and a mark alone: " + text(0x301),
          "ΟΔΥΣΣΕΥΣ οδυσσεύς, Война и мир, مرحبا بالعالم, שָׁלוֹם, नमस्ते दुनिया, สวัสดี",
          "我喜欢学习中文。東京タワーへ行きます、がぎぐ！한국어 문장입니다 𠀀",
          "Don't e-mail a.b@example.org: $3.50+tax=~4^2 <ok> `x|y` (1/2)… “yes” — ¿no? «sí» §¶",
          "Emoji 😀 in👍🏽side ❤ " + text(0x1F469, 0x200D, 0x1F4BB, 0x20, 0x2764, 0xFE0F),
          "con" + text(1, 0x7F, 0x85, 0xAD, 0x200B, 0xFEFF, 0xFFFD, 0xE000) + "trol\013and\ffeed",
          "tab\tand" + text(0xA0) + "other" + text(0x2028) + "wide" + text(0x3000) + "spaces  ",
          "ＦＵＬＬ width, ﬁ ligature, x² and ½ and №",
          "a [MASK] and[SEP]glued, but not [sep] or [ CLS ]",
          "",
          "   ",
          "a".repeat(100),
          "a".repeat(101) + " is too long a word",
          "word ".repeat(253) + "last",
          "word ".repeat(253) + "unaffable",
          "A line that goes on, far beyond the cut at 256 tokens. ".repeat(2000),
          "長".repeat(300));

  @TempDir static Path folder;
  private static Path model;
  private static Path sentences;

  @BeforeAll
  static void fetch() throws IOException {
    model = Tools.model("sentence-transformers/all-MiniLM-L6-v2");
    sentences = Files.writeString(folder.resolve("in.txt"), String.join("\n", SENTENCES) + "\n");
  }

  @Test
  void tokenizesEachSentenceAsTokenizersDoes() throws IOException {
    WordPiece tokenizer = tokenizer();

    assertThat(SENTENCES.stream().map(line -> Arrays.toString(tokenizer.encode(line, 256))))
        .containsExactlyElementsOf(reference("tokens", sentences).lines().toList());
  }

  @Test
  void tokenizesEachCharacterAsTokenizersDoes() throws IOException {
    WordPiece tokenizer = tokenizer();
    List<String> lines = reference("characters").lines().toList();

    assertThat(lines).hasSizeGreaterThan(90_000);
    for (String line : lines) {
      int character = Integer.parseInt(line.substring(0, line.indexOf(' ')));
      int[] ids = tokenizer.encode("a" + text(character) + "b", 256);
      assertThat(character + " " + Arrays.toString(ids)).isEqualTo(line);
    }
  }

  @Test
  void agreesWithOnnxRuntimeHoweverTheFileWasSaved() throws IOException {
    Path expected = folder.resolve("expected.npy");
    reference("embed", sentences, expected);
    Tensor plain = embed(sentences);
    assertThat(distance(plain, Npy.read(expected))).isLessThan(1e-4);

    String spaced = text(0xFEFF) + String.join("\r\n\r\n", SENTENCES) + "\r\n\r\n";
    Tensor pairs = embed(Files.writeString(folder.resolve("windows.txt"), spaced));
    List<Tensor> linesAndGaps = pairs.reshape(SENTENCES.size(), 2, -1).unstack(1);
    int empty = SENTENCES.indexOf("");
    Tensor emptyRows = plain.slice(0, empty, empty + 1).broadcastTo(plain.shape());
    assertThat(distance(linesAndGaps.get(0), plain)).isLessThan(1e-6);
    assertThat(distance(linesAndGaps.get(1), emptyRows)).isLessThan(1e-6);
  }

  private static Tensor embed(Path input) throws IOException {
    Path output = folder.resolve("out.npy");
    Examples.run("Embed", model, input, output).expectSuccess();
    return Npy.read(output);
  }

  private static WordPiece tokenizer() throws IOException {
    return new WordPiece(model.resolve("vocab.txt"), 30522);
  }

  private static String reference(Object... arguments) {
    return Examples.python(Tools.pythonWithModels(), "embed_reference.py", arguments);
  }

  private static String text(int... codePoints) {
    return new String(codePoints, 0, codePoints.length);
  }
}
