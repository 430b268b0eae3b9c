package dev.tenon.models.internal.encoder;

import dev.tenon.Axes;
import dev.tenon.Device;
import dev.tenon.Fused;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.models.internal.files.Config;
import dev.tenon.models.internal.files.Layout;
import dev.tenon.models.internal.files.ModelFolder;
import dev.tenon.models.internal.files.Weights;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** What follows an embedder's encoder: pooling, and then dense layers and normalisation. */
public final class SentenceHead {
  /** PyTorch's least divisor, which leaves a zero vector as it is. */
  private static final double LEAST_NORM = 1e-12;

  private static final Fused NORMALIZE = Fused.of(SentenceHead::unitRows);

  private static final String TANH = "torch.nn.modules.activation.Tanh";
  private static final Map<String, UnaryOperator<Tensor>> ACTIVATIONS =
      Map.ofEntries(
          Map.entry(TANH, Tensor::tanh),
          Map.entry("torch.nn.modules.linear.Identity", x -> x),
          Map.entry("torch.nn.modules.activation.ReLU", Nn::relu),
          Map.entry("torch.nn.modules.activation.GELU", Nn::gelu),
          Map.entry("torch.nn.modules.activation.SiLU", Nn::silu),
          Map.entry("torch.nn.modules.activation.Sigmoid", Nn::sigmoid));

  private final Pooling pooling;
  private final List<UnaryOperator<Tensor>> steps = new ArrayList<>();
  private int dimension;

  /** Adds its weights to {@code taken}. */
  public SentenceHead(ModelFolder folder, int width, Device device, List<Tensor> taken)
      throws IOException {
    List<ModelFolder.Module> modules = folder.modules;
    if (!folder.listsModules) {
      pooling = Pooling.MEAN;
      steps.add(SentenceHead::normalize);
    } else if (modules.isEmpty()) {
      throw new IOException(folder.encoder + ": modules.json lists no Pooling");
    } else if (!modules.get(0).is("Pooling")) {
      throw modules.get(0).misplaced("Pooling, for the second module");
    } else {
      pooling = Pooling.of(Config.read(modules.get(0).folder.resolve(Layout.CONFIG)));
    }
    dimension = pooling.dimension(width);
    for (ModelFolder.Module module : modules.subList(Math.min(1, modules.size()), modules.size())) {
      Config config = Config.readIfPresent(module.folder.resolve(Layout.CONFIG));
      config.allowOnly("module_input_name", "sentence_embedding");
      config.allowOnly("module_output_name", "sentence_embedding");
      if (module.is("Normalize")) {
        steps.add(SentenceHead::normalize);
      } else if (module.is("Dense")) {
        addDense(config, new Weights(module.folder, device, taken));
      } else {
        throw module.misplaced("Dense or Normalize, the modules that Tenon supports after Pooling");
      }
    }
    int kept = folder.promptConfig.count("truncate_dim", dimension);
    if (kept < dimension) {
      dimension = kept;
      steps.add(x -> x.slice(1, 0, kept));
    }
  }

  private void addDense(Config config, Weights weights) throws IOException {
    int outputs = config.count("out_features");
    String name = config.text("activation_function", TANH);
    UnaryOperator<Tensor> activation = config.choose("activation_function", name, ACTIVATIONS);
    Tensor weight = weights.take("linear.weight", outputs, dimension);
    Tensor bias = config.flag("bias", true) ? weights.take("linear.bias", outputs) : null;
    UnaryOperator<Tensor> dense = x -> activation.apply(Nn.linear(x, weight, bias));
    if (!config.flag("use_residual", false)) {
      steps.add(dense);
    } else if (outputs == dimension) {
      steps.add(x -> dense.apply(x).add(x));
    } else {
      Tensor shortcut = weights.take("residual.weight", outputs, dimension);
      steps.add(x -> dense.apply(x).add(Nn.linear(x, shortcut)));
    }
    dimension = outputs;
  }

  private static Tensor normalize(Tensor x) {
    return NORMALIZE.apply(x).get(0);
  }

  private static List<Tensor> unitRows(List<Tensor> inputs) {
    Tensor x = inputs.get(0);
    return List.of(x.divide(x.square().sum(Axes.of(-1).keepDims()).sqrt().maximum(LEAST_NORM)));
  }

  public int dimension() {
    return dimension;
  }

  public boolean poolsPrompt() {
    return pooling.includesPrompt;
  }

  /**
   * Returns {@code [sequences, dimension]}. Pooling leaves out the first {@code skipped} tokens.
   */
  public Tensor apply(Tensor tokens, Batch batch, int skipped) {
    Tensor x = pooling.apply(tokens, batch, skipped);
    for (UnaryOperator<Tensor> step : steps) {
      x = step.apply(x);
    }
    return x;
  }
}
