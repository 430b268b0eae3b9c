package dev.tenon.examples;

import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The tensors of a checkpoint, whole or in shards, handed out on one device. */
final class Weights {
  private final Path file;
  private final Map<String, Tensor> tensors;
  private final Device device;

  Weights(Path modelFolder, Device device) throws IOException {
    Path whole = modelFolder.resolve("model.safetensors");
    Path index = modelFolder.resolve("model.safetensors.index.json");
    // Saving a model whole leaves an older index behind.
    file = Files.exists(index) && !Files.exists(whole) ? index : whole;
    tensors = Safetensors.read(file);
    this.device = device;
  }

  boolean has(String name) {
    return tensors.containsKey(name);
  }

  /** As {@code float32}. */
  Tensor get(String name) throws IOException {
    return stored(name).astype(DType.FLOAT32).to(device);
  }

  /** In its stored type, and only once, so that no second copy of a large model stays. */
  Tensor take(String name) throws IOException {
    try (Tensor tensor = stored(name)) {
      return tensor.to(device);
    }
  }

  private Tensor stored(String name) throws IOException {
    Tensor tensor = tensors.get(name);
    if (tensor == null) {
      throw new IOException(file + ": has no tensor " + name + "; is this the right model?");
    }
    return tensor;
  }
}
