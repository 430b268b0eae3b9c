package dev.tenon.models.internal.encoder;

import static dev.tenon.models.internal.files.Weights.ANY;

import dev.tenon.Attention;
import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.models.internal.files.Config;
import dev.tenon.models.internal.files.Weights;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** BERT, RoBERTa, XLM-RoBERTa, DistilBERT or MPNet: turns tokens into vectors. */
public final class Encoder {
  /** What {@code transformers} assumes for each of these families. */
  private static final double DEFAULT_EPSILON = 1e-12;

  private static final Map<String, UnaryOperator<Tensor>> ACTIVATIONS =
      Map.of(
          "gelu", Nn::gelu,
          "gelu_new", Nn::geluTanh,
          "gelu_pytorch_tanh", Nn::geluTanh,
          "relu", Nn::relu,
          "silu", Nn::silu,
          "swish", Nn::silu);

  final Family family;
  private final int heads;
  private final double epsilon;
  private final UnaryOperator<Tensor> activation;
  private final Embeddings embeddings;
  private final Affine embeddingNorm;
  private final @Nullable RelativeBias relativeBias;
  private final List<Layer> layers = new ArrayList<>();

  /** Refuses a model of another kind, which needs no weights to be read. */
  public static void check(Config config) throws IOException {
    Family.of(config);
  }

  public Encoder(Config config, Weights weights) throws IOException {
    family = Family.of(config);
    heads = config.count(family.headsKey);
    epsilon = config.number("layer_norm_eps", DEFAULT_EPSILON);
    if (epsilon < 0) {
      throw config.wrong("layer_norm_eps", "at least 0");
    }
    String activationName = config.text(family.activationKey, "gelu");
    activation = config.choose(family.activationKey, activationName, ACTIVATIONS);

    weights.removePrefixOf(Embeddings.WORDS);
    embeddings = new Embeddings(family, config, weights);
    long width = embeddings.words.size(1);
    if (width % heads != 0) {
      throw config.wrong(family.headsKey, "a divisor of " + width);
    }
    embeddingNorm = Affine.norm(weights, width, "embeddings.LayerNorm");
    relativeBias = family.hasRelativeBias ? new RelativeBias(weights, heads) : null;
    // A checkpoint may have more layers than its settings use.
    while (layers.size() < config.count(family.layersKey)) {
      String prefix = family.layerPrefix + layers.size() + ".";
      if (!weights.has(prefix + family.output + ".weight")) {
        throw config.wrong(family.layersKey, layers.size() + ", as in the weights");
      }
      layers.add(new Layer(family, weights, prefix, width));
    }
  }

  public int width() {
    return (int) embeddings.words.size(1);
  }

  public long vocabularySize() {
    return embeddings.words.size(0);
  }

  public int maxTokens() {
    return embeddings.maxTokens();
  }

  /** Whether the second text of a pair has a type of its own. */
  public boolean readsTypes() {
    return family == Family.BERT;
  }

  /** Returns {@code [tokens, width]}. */
  public Tensor encode(Batch batch) {
    try (Scope scope = Scope.open()) {
      int longest = batch.runs.stream().mapToInt(run -> run.length).max().orElse(0);
      Tensor bias = relativeBias == null ? null : relativeBias.of(longest);
      Tensor x = embeddingNorm.normalize(embeddings.of(batch), epsilon);
      for (Layer layer : layers) {
        Tensor mixed = attend(layer.queryKeyValue.apply(x), batch, bias);
        x = layer.attentionNorm.normalize(x.add(layer.attentionOutput.apply(mixed)), epsilon);
        scope.retainOnly(bias == null ? List.of(x) : List.of(x, bias));
        Tensor hidden = activation.apply(layer.intermediate.apply(x));
        x = layer.outputNorm.normalize(x.add(layer.output.apply(hidden)), epsilon);
        scope.retainOnly(bias == null ? List.of(x) : List.of(x, bias));
      }
      return scope.keep(x);
    }
  }

  private Tensor attend(Tensor queryKeyValue, Batch batch, @Nullable Tensor bias) {
    List<Tensor> results = new ArrayList<>();
    for (Batch.Run run : batch.runs) {
      List<Tensor> qkv =
          run.of(queryKeyValue)
              .reshape(run.count, run.length, 3, heads, -1)
              .permuteDims(2, 0, 3, 1, 4)
              .unstack(0);
      Attention options = Attention.defaults();
      if (bias != null) {
        options = options.mask(bias.slice(1, 0, run.length).slice(2, 0, run.length));
      }
      Tensor mixed = Nn.attention(qkv.get(0), qkv.get(1), qkv.get(2), options);
      results.add(mixed.permuteDims(0, 2, 1, 3).reshape(run.count * run.length, -1));
    }
    return Batch.join(results, 0);
  }

  private static final class Layer {
    /** One wide product is quicker than three. */
    final Affine queryKeyValue;

    final Affine attentionOutput;
    final Affine attentionNorm;
    final Affine intermediate;
    final Affine output;
    final Affine outputNorm;

    Layer(Family names, Weights weights, String at, long width) throws IOException {
      queryKeyValue =
          Affine.linear(weights, width, width, at + names.query, at + names.key, at + names.value);
      attentionOutput = Affine.linear(weights, width, width, at + names.attentionOutput);
      attentionNorm = Affine.norm(weights, width, at + names.attentionNorm);
      intermediate = Affine.linear(weights, ANY, width, at + names.intermediate);
      output = Affine.linear(weights, width, intermediate.outputs(), at + names.output);
      outputNorm = Affine.norm(weights, width, at + names.outputNorm);
    }
  }
}
