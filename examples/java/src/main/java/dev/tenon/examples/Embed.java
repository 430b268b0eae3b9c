package dev.tenon.examples;

import dev.tenon.Device;
import dev.tenon.Npy;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** Embeds each line of a text file with a model such as sentence-transformers/all-MiniLM-L6-v2. */
public final class Embed {
  private static final String USAGE =
      String.join(
          "\n",
          "usage: Embed [--device auto|cpu|cuda|cuda:N] MODEL_DIR sentences.txt out.npy",
          "",
          "Writes one unit vector for each line, empty ones too. A line is cut at 256 tokens.",
          "MODEL_DIR holds model.safetensors, config.json and vocab.txt, from",
          "https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2");

  private Embed() {}

  /** Runs the program; {@code --help} lists its arguments. */
  public static void main(String[] args) {
    CommandLine.run(USAGE, 3, Set.of("--device"), args, Embed::embed);
  }

  private static void embed(CommandLine arguments) throws IOException {
    Path modelFolder = arguments.path(0);
    Path input = arguments.path(1);
    Path output = arguments.path(2);
    Device device = arguments.device();
    CommandLine.checkOutput(output, input, modelFolder);

    List<String> sentences = InputFiles.lines(input);
    Tensor embeddings = new SentenceEmbedder(modelFolder, device).embed(sentences);
    Npy.write(output, embeddings);

    String shape = Arrays.toString(embeddings.shape());
    System.out.println("Wrote " + output + ": float32 " + shape + ", computed on " + device);
  }
}
