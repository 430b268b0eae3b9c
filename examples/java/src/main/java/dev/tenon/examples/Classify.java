package dev.tenon.examples;

import dev.tenon.Device;
import dev.tenon.Nn;
import dev.tenon.Npz;
import dev.tenon.Tensor;
import dev.tenon.TopK;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Prints the likeliest ImageNet classes of a picture, by timm/resnet18.a1_in1k. */
public final class Classify {
  private static final int SHOWN = 5;
  private static final String USAGE =
      String.join(
          "\n",
          "usage: Classify [OPTION].. MODEL_DIR image.jpg",
          "",
          "Prints the five likeliest classes. MODEL_DIR holds model.safetensors and config.json,",
          "from https://huggingface.co/timm/resnet18.a1_in1k",
          "",
          "  --device auto|cpu|cuda|cuda:N",
          "  --labels names.txt   the name of each class, one a line",
          "  --save out.npz       also writes the tensors 'input' and 'logits'");

  private Classify() {}

  /** Runs the program; {@code --help} lists its arguments. */
  public static void main(String[] args) {
    CommandLine.run(USAGE, 2, Set.of("--device", "--labels", "--save"), args, Classify::classify);
  }

  private static void classify(CommandLine arguments) throws IOException {
    Path modelFolder = arguments.path(0);
    Path image = arguments.path(1);
    Device device = arguments.device();
    ResNet model = new ResNet(modelFolder, device);
    Tensor input = Images.prepare(Images.read(image), Config.read(modelFolder));
    Tensor logits = model.logits(input.to(device)).to(Device.cpu());

    Optional<Path> labels = arguments.optionalPath("--labels");
    List<String> names =
        labels.isPresent() ? InputFiles.entries(labels.get(), logits.size(1)) : List.of();
    Optional<Path> output = arguments.optionalPath("--save");
    if (output.isPresent()) {
      CommandLine.checkOutput(output.get(), image, modelFolder);
      Npz.write(output.get(), Map.of("input", input, "logits", logits));
    }

    TopK best = Nn.softmax(logits.flatten(), 0).topK(Math.min(SHOWN, logits.size()));
    float[] probabilities = best.values().toFloatArray();
    int[] classes = best.indices().toIntArray();
    for (int rank = 0; rank < classes.length; rank++) {
      String name = names.isEmpty() ? "" : "  " + names.get(classes[rank]);
      System.out.printf(
          Locale.ROOT, "%5.1f%%  class %d%s%n", 100 * probabilities[rank], classes[rank], name);
    }
  }
}
