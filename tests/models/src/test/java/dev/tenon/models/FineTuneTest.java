package dev.tenon.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tenon.Attention;
import dev.tenon.Axes;
import dev.tenon.DType;
import dev.tenon.Grad;
import dev.tenon.Index;
import dev.tenon.Linalg;
import dev.tenon.Nn;
import dev.tenon.Npz;
import dev.tenon.Optimizer;
import dev.tenon.Safetensors;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.Tokenizer;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Training against PyTorch's optimisers, and against the BERT of transformers. */
@Tag("full")
class FineTuneTest {
  private static final int STEPS = 10;
  private static final int BATCH = 8;
  private static final int TOKENS = 24;

  @Test
  void eachOptimizerEndsWherePyTorchsDoes() {
    List<Optimizer> optimizers =
        List.of(
            Optimizer.sgd(0.1),
            Optimizer.sgd(0.1).momentum(0.9).weightDecay(0.2),
            Optimizer.sgd(0.1).momentum(0.8).nesterov(),
            Optimizer.adamW(0.1),
            Optimizer.adamW(1).rate(0.1).betas(0.7, 0.9).epsilon(0.01).weightDecay(0.3));
    List<String> lines = reference("optimizers").lines().toList();

    assertThat(lines).hasSameSizeAs(optimizers);
    for (int i = 0; i < lines.size(); i++) {
      var state = optimizers.get(i).start(Tensor.arange(5).astype(DType.FLOAT64));
      while (state.steps() < 20) {
        state =
            optimizers
                .get(i)
                .step(state, Grad.grad(x -> x.sin().multiply(x).sum(), state.parameters()));
      }
      assertThat(state.parameters().toDoubleArray())
          .containsExactly(numbers(lines.get(i)), within(1e-12));
    }
  }

  @Test
  void tenStepsOfMiniLmGivePyTorchsLosses(@TempDir Path folder) throws IOException {
    Path model = Tools.model("sentence-transformers/all-MiniLM-L6-v2");
    Tensor batches = batches(Tokenizer.read(model.resolve("vocab.txt")));
    Npz.write(folder.resolve("batches.npz"), Map.of("ids", batches));
    Map<String, Tensor> weights =
        new HashMap<>(Safetensors.read(model.resolve("model.safetensors")));
    weights.keySet().removeIf(name -> name.startsWith("pooler") || name.endsWith("position_ids"));

    Optimizer adamW = Optimizer.adamW(2e-5);
    var state = adamW.start(weights);
    double[] losses = new double[STEPS];
    for (Tensor ids : batches.unstack(0)) {
      try (var old = state;
          var step = Grad.valueAndGrad(p -> loss(p, ids), old.parameters())) {
        losses[(int) old.steps()] = step.value().doubleValue();
        state = Scope.call(() -> adamW.step(old, Grad.clipByNorm(step.grads(), 1)));
      }
    }

    double[] wanted = numbers(reference("minilm", model, folder.resolve("batches.npz")));
    System.out.println(Arrays.toString(losses) + "\n" + Arrays.toString(wanted));
    assertThat(losses).containsExactly(wanted, within(1e-3));
    // Two batches take turns, so the losses show that the steps did something.
    assertThat(losses[STEPS - 2]).isLessThan(losses[0] - 0.1);
  }

  /** Padded with zeros. */
  private static Tensor batches(Tokenizer tokenizer) {
    int[][][] ids = new int[STEPS][BATCH][];
    for (int step = 0; step < STEPS; step++) {
      for (int row = 0; row < BATCH; row++) {
        String text = Texts.SENTENCES.get(step % 2 * BATCH + row);
        int[] tokens = tokenizer.encode(text, Tokenizer.Options.defaults().maxTokens(TOKENS)).ids();
        ids[step][row] = Arrays.copyOf(tokens, TOKENS);
      }
    }
    return Tensor.fromNested(ids).astype(DType.INT64);
  }

  private static Tensor loss(Map<String, Tensor> p, Tensor ids) {
    Tensor mask = ids.notEqual(0);
    Tensor sums = encode(p, ids, mask).multiply(mask.expandDims(2)).sum(1);
    List<Tensor> halves = sums.divide(Linalg.vectorNorm(sums, Axes.of(1).keepDims())).split(2, 0);
    Tensor scores = halves.get(0).matmul(halves.get(1).matrixTranspose()).multiply(5);
    return Nn.crossEntropy(scores, Tensor.arange(BATCH / 2));
  }

  private static Tensor encode(Map<String, Tensor> p, Tensor ids, Tensor mask) {
    Tensor x =
        Nn.embedding(ids, p.get("embeddings.word_embeddings.weight"))
            .add(p.get("embeddings.token_type_embeddings.weight").get(Index.at(0)))
            .add(p.get("embeddings.position_embeddings.weight").slice(0, 0, TOKENS));
    x = norm(p, "embeddings", x);
    for (int layer = 0; layer < 6; layer++) {
      String at = "encoder.layer." + layer + ".";
      Tensor mixed =
          Nn.attention(
              heads(linear(p, at + "attention.self.query", x)),
              heads(linear(p, at + "attention.self.key", x)),
              heads(linear(p, at + "attention.self.value", x)),
              Attention.defaults().mask(mask.expandDims(1, 2)));
      mixed = linear(p, at + "attention.output.dense", mixed.moveaxis(1, 2).reshape(x.shape()));
      x = norm(p, at + "attention.output", mixed.add(x));
      Tensor hidden = Nn.gelu(linear(p, at + "intermediate.dense", x));
      x = norm(p, at + "output", linear(p, at + "output.dense", hidden).add(x));
    }
    return x;
  }

  private static Tensor heads(Tensor x) {
    return x.reshape(BATCH, TOKENS, 12, -1).moveaxis(1, 2);
  }

  private static Tensor linear(Map<String, Tensor> p, String module, Tensor x) {
    return Nn.linear(x, p.get(module + ".weight"), p.get(module + ".bias"));
  }

  private static Tensor norm(Map<String, Tensor> p, String module, Tensor x) {
    return Nn.layerNorm(
        x, p.get(module + ".LayerNorm.weight"), p.get(module + ".LayerNorm.bias"), 1e-12);
  }

  private static String reference(Object... arguments) {
    return Examples.python(Tools.pythonWithTransformers(), "training_reference.py", arguments);
  }

  private static double[] numbers(String text) {
    return Arrays.stream(text.strip().split("\\s+")).mapToDouble(Double::parseDouble).toArray();
  }
}
