package dev.tenon.examples;

import dev.tenon.Axes;
import dev.tenon.Conv;
import dev.tenon.Device;
import dev.tenon.Fused;
import dev.tenon.Nn;
import dev.tenon.Pool;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * ResNet-18 or ResNet-34 from timm, safe to share between threads. Its weights last as long as the
 * scope in which it was made or, outside any scope, until it is collected.
 */
public final class ResNet {
  private static final double BATCH_NORM_EPSILON = 1e-5;
  private static final Fused JOIN = Fused.of(in -> List.of(Nn.relu(in.get(0).add(in.get(1)))));

  private final Convolution stem;
  private final List<Block> blocks = new ArrayList<>();
  private final Tensor headWeight;
  private final Tensor headBias;

  /** Reads config.json and model.safetensors from a folder. */
  public ResNet(Path modelFolder, Device device) throws IOException {
    Config.read(modelFolder).require("architecture", "resnet18", "resnet34");
    Weights weights = new Weights(modelFolder, device);
    stem = new Convolution(weights, "conv1", "bn1", 2);
    for (int stage = 1; stage <= 4; stage++) {
      String prefix = "layer" + stage + ".";
      for (int block = 0; weights.has(prefix + block + ".conv1.weight"); block++) {
        blocks.add(new Block(weights, prefix + block + ".", stage > 1 && block == 0));
      }
    }
    headWeight = weights.get("fc.weight");
    headBias = weights.get("fc.bias");
  }

  /** Turns images {@code [batch, 3, height, width]} into logits {@code [batch, classes]}. */
  public Tensor logits(Tensor images) {
    try (Scope scope = Scope.open()) {
      Tensor x = Nn.maxPool2d(Nn.relu(stem.apply(images)), Pool.window(3).stride(2).padding(1));
      for (Block block : blocks) {
        x = block.apply(x);
        scope.retainOnly(x);
      }
      return scope.keep(Nn.linear(x.mean(Axes.of(2, 3)), headWeight, headBias));
    }
  }

  private static final class Block {
    private final Convolution first;
    private final Convolution second;
    private final @Nullable Convolution shortcut;

    Block(Weights weights, String prefix, boolean halves) throws IOException {
      first = new Convolution(weights, prefix + "conv1", prefix + "bn1", halves ? 2 : 1);
      second = new Convolution(weights, prefix + "conv2", prefix + "bn2", 1);
      String downsample = prefix + "downsample.";
      shortcut = halves ? new Convolution(weights, downsample + 0, downsample + 1, 2) : null;
    }

    Tensor apply(Tensor x) {
      Tensor residual = second.apply(Nn.relu(first.apply(x)));
      return JOIN.apply(residual, shortcut == null ? x : shortcut.apply(x)).get(0);
    }
  }

  /** A convolution with the batch normalisation that follows it folded into its weights. */
  private static final class Convolution {
    private final Tensor weight;
    private final Tensor bias;
    private final Conv options;

    Convolution(Weights weights, String conv, String norm, int stride) throws IOException {
      Tensor deviation = weights.get(norm + ".running_var").add(BATCH_NORM_EPSILON).sqrt();
      Tensor scale = weights.get(norm + ".weight").divide(deviation);
      Tensor shift = weights.get(norm + ".running_mean").multiply(scale);
      weight = weights.get(conv + ".weight").multiply(scale.reshape(-1, 1, 1, 1));
      bias = weights.get(norm + ".bias").subtract(shift);
      options = Conv.defaults().stride(stride).padding(weight.size(-1) / 2).winograd();
    }

    Tensor apply(Tensor x) {
      return Nn.conv2d(x, weight, bias, options);
    }
  }
}
