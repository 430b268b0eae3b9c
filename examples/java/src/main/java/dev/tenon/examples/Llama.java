package dev.tenon.examples;

import static dev.tenon.DType.FLOAT32;

import dev.tenon.Attention;
import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Fused;
import dev.tenon.MutableTensor;
import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A decoder of the Llama family, which remembers the tokens that it has read. */
public final class Llama {
  /** A long prompt is read in parts of this many tokens, which bounds the working memory. */
  private static final int PART = 512;

  private static final Fused GATE = Fused.of(Llama::gate);

  private final Weights weights;
  private final @Nullable DType dtype;
  private final Tensor embeddings;
  private final List<Layer> layers = new ArrayList<>();
  private final Tensor finalNorm;
  private final Tensor head;
  private final Tensor frequencies;
  private final double epsilon;
  private final int heads;
  private final int keyHeads;
  private final int headSize;
  private final int longest;
  private int length;

  /** Reads a checkpoint. With a null {@code dtype}, its matrices stay in their stored type. */
  public Llama(Path folder, Device device, @Nullable DType dtype) throws IOException {
    Config config = Config.read(folder);
    config.require("model_type", "llama");
    config.require("hidden_act", "silu");
    epsilon = config.number("rms_norm_eps");
    longest = config.count("max_position_embeddings");
    heads = config.count("num_attention_heads");
    keyHeads = config.has("num_key_value_heads") ? config.count("num_key_value_heads") : heads;
    headSize =
        config.has("head_dim") ? config.count("head_dim") : config.count("hidden_size") / heads;
    frequencies = frequencies(config, headSize).to(device);

    this.dtype = dtype;
    weights = new Weights(folder, device);
    embeddings = matrix("model.embed_tokens");
    head = config.isTrue("tie_word_embeddings") ? embeddings : matrix("lm_head");
    finalNorm = weights.get("model.norm.weight");
    for (int i = 0; i < config.count("num_hidden_layers"); i++) {
      layers.add(new Layer("model.layers." + i + ".", device));
    }
  }

  /** How fast each pair of a head turns from one position to the next. */
  private static Tensor frequencies(Config config, int headSize) throws IOException {
    // Version 5 of transformers renamed these.
    String rope = config.has("rope_parameters.rope_theta") ? "rope_parameters." : "rope_scaling.";
    String theta = config.has(rope + "rope_theta") ? rope + "rope_theta" : "rope_theta";
    double base = config.has(theta) ? config.number(theta) : 10_000;
    Tensor plain = Tensor.scalar(base).pow(Tensor.arange(0.0, headSize, 2).divide(-headSize));
    String type = rope + (config.has(rope + "type") ? "type" : "rope_type");
    if (!config.has(type) || config.require(type, "default", "llama3").equals("default")) {
      return plain.astype(FLOAT32);
    }
    // Llama 3 slows the pairs that make few turns in its original context.
    double low = config.number(rope + "low_freq_factor");
    Tensor turns =
        plain.multiply(config.number(rope + "original_max_position_embeddings") / Math.PI / 2);
    Tensor kept =
        turns.subtract(low).divide(config.number(rope + "high_freq_factor") - low).clip(0.0, 1.0);
    Tensor slowed = plain.divide(config.number(rope + "factor"));
    return slowed.add(plain.subtract(slowed).multiply(kept)).astype(FLOAT32);
  }

  /** Several modules that read one input become one product. */
  private Tensor matrix(String... modules) throws IOException {
    return Scope.call(
        () -> {
          List<Tensor> parts = new ArrayList<>();
          for (String module : modules) {
            parts.add(weights.take(module + ".weight"));
            if (weights.has(module + ".bias")) {
              throw new IOException(
                  "the model has " + module + ".bias, and this program reads none");
            }
          }
          Tensor whole = parts.size() == 1 ? parts.get(0) : Tensor.concat(parts, 0);
          return dtype == null ? whole : whole.astype(dtype);
        });
  }

  /** Returns how many more tokens it can read. */
  public int room() {
    return longest - length;
  }

  /** Forgets all that it has read. */
  public void reset() {
    length = 0;
    for (Layer layer : layers) {
      layer.keys.truncate(1, 0);
      layer.values.truncate(1, 0);
    }
  }

  /** Reads one token or more, and returns the logits of the next. */
  public Tensor read(int... ids) {
    if (ids.length == 0 || ids.length > room()) {
      throw new IllegalArgumentException(
          "the model can read from 1 to " + room() + " tokens, but not " + ids.length);
    }
    return Scope.call(
        () -> {
          Tensor all = Tensor.of(ids).to(head.device());
          Tensor x = all;
          for (int first = 0; first < ids.length; first += PART) {
            Tensor part = all.slice(0, first, first + PART);
            x = Scope.call(() -> lastState(part));
          }
          return Nn.linear(Nn.rmsNorm(x, finalNorm, epsilon), head).flatten();
        });
  }

  private Tensor lastState(Tensor ids) {
    Tensor x = Nn.embedding(ids, embeddings).astype(FLOAT32);
    Tensor positions = Tensor.arange(x.device(), FLOAT32, length, length + ids.size(), 1);
    Tensor angles = positions.reshape(-1, 1, 1).multiply(frequencies);
    Tensor cos = angles.cos();
    Tensor sin = angles.sin();
    for (Layer layer : layers) {
      try (Tensor input = x) {
        x = Scope.call(() -> layer.apply(input, cos, sin));
      }
    }
    length += (int) ids.size();
    return x.slice(0, -1, x.size(0)).copy();
  }

  private final class Layer {
    private final Tensor attentionNorm;
    private final Tensor queryKeyValue;
    private final Tensor output;
    private final Tensor mlpNorm;
    private final Tensor gateUp;
    private final Tensor down;

    /** The cache: each is {@code [key heads, tokens, head size]}. */
    private final MutableTensor keys;

    private final MutableTensor values;

    Layer(String at, Device device) throws IOException {
      attentionNorm = weights.get(at + "input_layernorm.weight");
      queryKeyValue =
          matrix(at + "self_attn.q_proj", at + "self_attn.k_proj", at + "self_attn.v_proj");
      output = matrix(at + "self_attn.o_proj");
      mlpNorm = weights.get(at + "post_attention_layernorm.weight");
      gateUp = matrix(at + "mlp.gate_proj", at + "mlp.up_proj");
      down = matrix(at + "mlp.down_proj");
      keys = Tensor.zeros(device, FLOAT32, keyHeads, 0, headSize).mutableCopy();
      values = Tensor.zeros(device, FLOAT32, keyHeads, 0, headSize).mutableCopy();
    }

    /** {@code x} is {@code [tokens, width]}. */
    Tensor apply(Tensor x, Tensor cos, Tensor sin) {
      long tokens = x.size(0);
      int turning = heads + keyHeads;
      Tensor all =
          Nn.linear(Nn.rmsNorm(x, attentionNorm, epsilon), queryKeyValue)
              .reshape(tokens, turning + keyHeads, headSize);
      Tensor turned = Nn.rotary(all.slice(1, 0, turning), cos, sin).moveaxis(0, 1);
      keys.append(turned.slice(0, heads, turning), 1);
      values.append(all.slice(1, turning, turning + keyHeads).moveaxis(0, 1), 1);
      Tensor mixed =
          Nn.attention(
              turned.slice(0, 0, heads),
              keys.snapshot(),
              values.snapshot(),
              Attention.defaults().causalLowerRight());
      Tensor y = x.add(Nn.linear(mixed.moveaxis(0, 1).reshape(tokens, -1), output));

      Tensor both = Nn.linear(Nn.rmsNorm(y, mlpNorm, epsilon), gateUp);
      return y.add(Nn.linear(GATE.apply(both).get(0), down));
    }
  }

  private static List<Tensor> gate(List<Tensor> inputs) {
    List<Tensor> halves = inputs.get(0).split(2, 1);
    return List.of(Nn.silu(halves.get(0)).multiply(halves.get(1)));
  }
}
