package dev.tenon.examples;

import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The tensors of a model.safetensors, handed out as {@code float32} on one device. */
final class Weights {
  private final Path file;
  private final Map<String, Tensor> tensors;
  private final Device device;

  Weights(Path modelFolder, Device device) throws IOException {
    file = modelFolder.resolve("model.safetensors");
    tensors = Safetensors.read(file);
    this.device = device;
  }

  boolean has(String name) {
    return tensors.containsKey(name);
  }

  Tensor get(String name) throws IOException {
    Tensor tensor = tensors.get(name);
    if (tensor == null) {
      throw new IOException(file + ": has no tensor " + name + "; is this the right model?");
    }
    return tensor.astype(DType.FLOAT32).to(device);
  }
}
