package dev.tenon.models;

import static dev.tenon.models.Examples.distance;
import static dev.tenon.models.Examples.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Tensor;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Classify with the real model, against Pillow and PyTorch. */
@Tag("full")
class ResNetTest {
  /** One step of a byte, once normalised by the least of ImageNet's deviations. */
  private static final double LEVEL = 1 / 255.0 / 0.224;

  @TempDir static Path folder;
  private static Path model;

  @BeforeAll
  static void fetch() {
    model = Tools.model("timm/resnet18.a1_in1k");
    Examples.python(Tools.pythonWithModels(), "image_reference.py", folder);
  }

  @Test
  void logitsAgreeWithPyTorchOnTheSameInput() throws IOException {
    Path saved = folder.resolve("saved.npz");
    Path labels = folder.resolve("labels.txt");
    Files.write(labels, IntStream.range(0, 1000).mapToObj(label -> "name " + label).toList());
    Outcome outcome =
        Examples.run(
            "Classify", model, folder.resolve("wide.jpg"), "--save", saved, "--labels", labels);
    outcome.expectSuccess();
    Path reference = folder.resolve("expected.npy");
    Examples.python(Tools.pythonWithTorch(), "classify_reference.py", model, saved, reference);
    Tensor expected = Npy.read(reference);

    assertThat(distance(Npz.read(saved, "logits"), expected)).isLessThan(1e-3);
    long best = expected.argmax().longValue();
    assertThat(outcome.out().lines()).hasSize(5);
    assertThat(outcome.out().lines().findFirst().orElseThrow())
        .endsWith("class " + best + "  name " + best);
  }

  /**
   * Pillow resizes in fixed point, so a value may round the other way in each of its two passes.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {"wide.jpg", "tall.png", "small.png", "grey.jpg", "palette.gif", "transparent.png"})
  void preparesAPictureAsTimmDoes(String name) throws IOException {
    Path saved = folder.resolve(name + ".npz");
    Examples.run("Classify", "--device=cpu", model, folder.resolve(name), "--save", saved)
        .expectSuccess();
    Tensor input = Npz.read(saved, "input");
    Tensor expected = Npy.read(folder.resolve(name + ".npy"));

    assertThat(distance(input, expected)).isLessThan(2.01 * LEVEL);
    assertThat(input.subtract(expected).abs().mean().doubleValue()).isLessThan(0.05 * LEVEL);
  }

  @Test
  void namesAPictureThatIsMissingOrDamaged() throws IOException {
    Path picture = folder.resolve("bad.jpg");
    assertThat(refusal(Examples.run("Classify", model, picture))).contains("bad.jpg: no such file");

    Files.writeString(picture, "<html>Not Found</html>");
    assertThat(refusal(Examples.run("Classify", model, picture))).contains("bad.jpg", "not a JPEG");

    byte[] whole = Files.readAllBytes(folder.resolve("wide.jpg"));
    Files.write(picture, Arrays.copyOf(whole, whole.length / 2));
    assertThat(refusal(Examples.run("Classify", model, picture))).contains("bad.jpg", "cut short");
  }
}
