package dev.tenon.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples with their real models, on inputs that are small enough for the double. */
@Tag("full")
final class ModelsTest {
  @TempDir Path folder;

  private void run(String example, String device, Object... arguments) throws IOException {
    String log =
        Doubles.posing(Child.java(), "", folder)
            .env("TENON_LOG", "debug")
            .classPath(Packaged.distJar(), Packaged.path("examples"))
            .args("dev.tenon.examples." + example, "--device", device)
            .args(arguments)
            .run()
            .expectSuccess()
            .err();
    assertThat(log).doesNotContain("has no kernel", "double caught");
    assertThat(log.contains("loading the Float32 kernels")).isEqualTo(device.equals("cuda"));
  }

  private static void assertClose(Tensor found, Tensor expected, double tolerance) {
    assertThat(found.shape()).isEqualTo(expected.shape());
    assertThat(found.subtract(expected).abs().max().doubleValue()).isLessThan(tolerance);
  }

  @Test
  void embedGivesTheCpusVectors() throws IOException {
    Path model = Tools.model("sentence-transformers/all-MiniLM-L6-v2");
    Path lines = Files.write(folder.resolve("lines.txt"), List.of("A cat sat down.", "Yes"));
    for (String device : List.of("cpu", "cuda")) {
      run("Embed", device, model, lines, folder.resolve(device + ".npy"));
    }
    assertClose(Npy.read(folder.resolve("cuda.npy")), Npy.read(folder.resolve("cpu.npy")), 1e-5);
  }

  @Test
  void classifyGivesTheCpusLogits() throws IOException {
    Path real = Tools.model("timm/resnet18.a1_in1k");
    Files.createSymbolicLink(
        folder.resolve("model.safetensors"), real.resolve("model.safetensors"));
    JsonObject config =
        JsonParser.parseString(Files.readString(real.resolve("config.json"))).getAsJsonObject();
    config.getAsJsonObject("pretrained_cfg").add("input_size", JsonParser.parseString("[3,32,32]"));
    Files.writeString(folder.resolve("config.json"), config.toString());

    BufferedImage image = new BufferedImage(50, 40, BufferedImage.TYPE_INT_RGB);
    for (int pixel = 0; pixel < 50 * 40; pixel++) {
      image.setRGB(pixel % 50, pixel / 50, pixel * 0x030507);
    }
    Path picture = folder.resolve("stripes.png");
    ImageIO.write(image, "png", picture.toFile());

    for (String device : List.of("cpu", "cuda")) {
      run("Classify", device, folder, picture, "--save", folder.resolve(device + ".npz"));
    }
    Tensor found = Npz.read(folder.resolve("cuda.npz"), "logits");
    assertClose(found, Npz.read(folder.resolve("cpu.npz"), "logits"), 1e-4);
  }
}
