package dev.tenon.models;

import dev.tenon.DType;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A BERT with random weights, for the tests that must run without a download. */
final class TinyBert {
  static final List<String> VOCABULARY =
      List.of("[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "cat", "##s", "sat", ".", "cafe", "猫");
  static final String CONFIG =
      """
      {
        "_name_or_path": "a \\"tiny\\" one, {really}",
        "nested": {"num_attention_heads": 5, "empty": [], "none": null},
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "model_type": "bert",
        "num_attention_heads": 2,
        "num_hidden_layers": 1
      }
      """;
  static final int WIDTH = 8;

  private TinyBert() {}

  static Path write(Path folder) throws IOException {
    TensorRandom random = TensorRandom.seeded(1);
    Map<String, Tensor> weights = new HashMap<>();
    for (String name : List.of("word", "position", "token_type")) {
      long rows = name.equals("word") ? VOCABULARY.size() : 512;
      weights.put("embeddings." + name + "_embeddings.weight", normal(random, rows, WIDTH));
    }
    String layer = "encoder.layer.0.";
    for (String module :
        List.of(
            "embeddings.LayerNorm",
            layer + "attention.self.query",
            layer + "attention.self.key",
            layer + "attention.self.value",
            layer + "attention.output.dense",
            layer + "attention.output.LayerNorm",
            layer + "intermediate.dense",
            layer + "output.dense",
            layer + "output.LayerNorm")) {
      long[] shape = module.endsWith("Norm") ? new long[] {WIDTH} : new long[] {WIDTH, WIDTH};
      weights.put(module + ".weight", normal(random, shape));
      weights.put(module + ".bias", normal(random, WIDTH));
    }
    Files.createDirectories(folder);
    Safetensors.write(folder.resolve("model.safetensors"), weights);
    Files.writeString(folder.resolve("config.json"), CONFIG);
    Files.write(folder.resolve("vocab.txt"), VOCABULARY);
    return folder;
  }

  private static Tensor normal(TensorRandom random, long... shape) {
    return random.normal(DType.FLOAT32, shape).multiply(0.5);
  }
}
