package dev.tenon.examples;

import dev.tenon.Attention;
import dev.tenon.Device;
import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A BERT encoder, safe to share between threads. Its weights last as long as the scope in which it
 * was made or, outside any scope, until it is collected.
 */
public final class Bert implements Serializable {
  private static final long serialVersionUID = 1;

  private final int heads;
  private final double epsilon;
  private final Tensor words;
  private final Tensor positions;
  private final Affine embeddingNorm;
  private final ArrayList<Layer> layers = new ArrayList<>();

  /** Reads config.json and model.safetensors from a folder. */
  public Bert(Path modelFolder, Device device) throws IOException {
    Config config = Config.read(modelFolder);
    config.require("model_type", "bert");
    config.require("hidden_act", "gelu");
    if (config.has("position_embedding_type")) {
      config.require("position_embedding_type", "absolute");
    }
    heads = config.count("num_attention_heads");
    epsilon = config.number("layer_norm_eps");

    Weights weights = new Weights(modelFolder, device);
    words = weights.get("embeddings.word_embeddings.weight");
    // Every token is of type 0, so that embedding can be added once and for all.
    Tensor type = weights.get("embeddings.token_type_embeddings.weight").slice(0, 0, 1);
    positions = weights.get("embeddings.position_embeddings.weight").add(type);
    embeddingNorm = Affine.of(weights, "embeddings.LayerNorm");
    while (weights.has("encoder.layer." + layers.size() + ".output.dense.weight")) {
      layers.add(new Layer(weights, "encoder.layer." + layers.size() + "."));
    }

    if (config.count("num_hidden_layers") != layers.size()) {
      throw config.wrong("num_hidden_layers", layers.size() + ", as in model.safetensors");
    }
    if (words.size(1) % heads != 0) {
      throw config.wrong("num_attention_heads", "a divisor of " + words.size(1));
    }
  }

  /** Returns the device of the weights, which in a deserialized copy is the CPU. */
  public Device device() {
    return words.device();
  }

  /** Returns how many token ids the model knows. */
  public long vocabularySize() {
    return words.size(0);
  }

  /** Returns the most tokens that one sequence may have. */
  public long maxTokens() {
    return positions.size(0);
  }

  /** Returns the size of a token's vector. */
  public long width() {
    return words.size(1);
  }

  /**
   * Turns ids {@code [batch, tokens]} into vectors {@code [batch, tokens, width]}. The mask, {@code
   * bool} in the shape of the ids, is false for padding. Both are on the model's device.
   */
  public Tensor encode(Tensor ids, Tensor mask) {
    try (Scope scope = Scope.open()) {
      Tensor keys = mask.expandDims(1, 2);
      Tensor embedded = Nn.embedding(ids, words).add(positions.slice(0, 0, ids.size(1)));
      Tensor x = normalise(embedded, embeddingNorm);
      for (Layer layer : layers) {
        x = normalise(x.add(attend(x, keys, layer)), layer.attentionNorm);
        Tensor hidden = Nn.gelu(linear(x, layer.intermediate));
        x = normalise(x.add(linear(hidden, layer.output)), layer.outputNorm);
        scope.retainOnly(x, keys);
      }
      return scope.keep(x);
    }
  }

  private Tensor attend(Tensor x, Tensor keys, Layer layer) {
    long[] shape = x.shape();
    List<Tensor> qkv =
        linear(x, layer.queryKeyValue)
            .reshape(shape[0], shape[1], 3, heads, shape[2] / heads)
            .permuteDims(2, 0, 3, 1, 4)
            .unstack(0);
    Tensor mixed =
        Nn.attention(qkv.get(0), qkv.get(1), qkv.get(2), Attention.defaults().mask(keys));
    return linear(mixed.permuteDims(0, 2, 1, 3).reshape(shape), layer.attentionOutput);
  }

  private Tensor normalise(Tensor x, Affine norm) {
    return Nn.layerNorm(x, norm.weight, norm.bias, epsilon);
  }

  private static Tensor linear(Tensor x, Affine dense) {
    return Nn.linear(x, dense.weight, dense.bias);
  }

  private static final class Layer implements Serializable {
    private static final long serialVersionUID = 1;

    final Affine queryKeyValue;
    final Affine attentionOutput;
    final Affine attentionNorm;
    final Affine intermediate;
    final Affine output;
    final Affine outputNorm;

    Layer(Weights weights, String prefix) throws IOException {
      // One wide product is quicker than three.
      String self = prefix + "attention.self.";
      queryKeyValue = Affine.of(weights, self + "query", self + "key", self + "value");
      attentionOutput = Affine.of(weights, prefix + "attention.output.dense");
      attentionNorm = Affine.of(weights, prefix + "attention.output.LayerNorm");
      intermediate = Affine.of(weights, prefix + "intermediate.dense");
      output = Affine.of(weights, prefix + "output.dense");
      outputNorm = Affine.of(weights, prefix + "output.LayerNorm");
    }
  }

  private static final class Affine implements Serializable {
    private static final long serialVersionUID = 1;

    final Tensor weight;
    final Tensor bias;

    private Affine(Tensor weight, Tensor bias) {
      this.weight = weight;
      this.bias = bias;
    }

    /** Reads one module's weight and bias, or joins the outputs of several. */
    static Affine of(Weights weights, String... modules) throws IOException {
      return new Affine(join(weights, modules, ".weight"), join(weights, modules, ".bias"));
    }

    private static Tensor join(Weights weights, String[] modules, String suffix)
        throws IOException {
      List<Tensor> parts = new ArrayList<>();
      for (String module : modules) {
        parts.add(weights.get(module + suffix));
      }
      return parts.size() == 1 ? parts.get(0) : Tensor.concat(parts, 0);
    }
  }
}
