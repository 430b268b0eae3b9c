package dev.tenon.models.internal.files;

import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A checkpoint, whose tensors are each handed out once, as {@code float32} on one device. */
public final class Weights {
  /** In a shape, stands for whatever the file has. */
  public static final long ANY = -1;

  private static final Set<DType> FLOATS =
      Set.of(DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64);

  private final Path file;
  private final Device device;
  private final List<Tensor> taken;
  private final Map<String, Tensor> unused = new HashMap<>();

  /** Reads into the current scope. What is handed out later is also added to {@code taken}. */
  public Weights(Path folder, Device device, List<Tensor> taken) throws IOException {
    this.device = device;
    this.taken = taken;
    Path whole = folder.resolve(Layout.WEIGHTS);
    Path index = folder.resolve(Layout.SHARD_INDEX);
    file = Files.exists(whole) || !Files.exists(index) ? whole : index;
    if (!Files.exists(file)
        && Layout.PICKLES.stream().map(folder::resolve).anyMatch(Files::exists)) {
      throw Layout.onlyPickles(folder);
    }
    Safetensors.read(file).forEach((name, x) -> unused.put(modern(name), x));
  }

  /** The first BERT checkpoints have TensorFlow's names for a norm's parameters. */
  private static String modern(String name) {
    return name.replace("LayerNorm.gamma", "LayerNorm.weight")
        .replace("LayerNorm.beta", "LayerNorm.bias");
  }

  /** Drops, from every name, whatever stands before {@code name}, such as {@code bert.}. */
  public void removePrefixOf(String name) {
    List<String> names = new ArrayList<>(unused.keySet());
    String[] matches = names.stream().filter(it -> it.endsWith(name)).toArray(String[]::new);
    if (matches.length == 1) {
      String prefix = matches[0].substring(0, matches[0].length() - name.length());
      for (String old : names) {
        if (old.startsWith(prefix)) {
          unused.put(old.substring(prefix.length()), unused.remove(old));
        }
      }
    }
  }

  public boolean has(String name) {
    return unused.containsKey(name);
  }

  public Tensor take(String name, long... shape) throws IOException {
    return takeJoined(List.of(name), shape);
  }

  /** Joins tensors, each of this shape, along their first axis. */
  public Tensor takeJoined(List<String> names, long... shape) throws IOException {
    List<Tensor> parts = new ArrayList<>();
    for (String name : names) {
      parts.add(remove(name, shape));
    }
    // The stored copies go at once, so that loading takes little more than the model does.
    try (Tensor joined = parts.size() == 1 ? parts.get(0) : Tensor.concat(parts, 0);
        Tensor converted = joined.astype(DType.FLOAT32)) {
      parts.forEach(Tensor::close);
      Tensor result = converted.to(device);
      taken.add(result);
      return result;
    }
  }

  private Tensor remove(String name, long[] wanted) throws IOException {
    Tensor tensor = unused.remove(name);
    if (tensor == null) {
      throw fault("has no tensor " + name);
    } else if (!FLOATS.contains(tensor.dtype())) {
      throw fault(name + " is " + tensor.dtype() + ", and Tenon doesn't support quantised weights");
    }
    long[] shape = tensor.shape();
    if (shape.length != wanted.length
        || IntStream.range(0, shape.length)
            .anyMatch(i -> wanted[i] == ANY ? shape[i] == 0 : wanted[i] != shape[i])) {
      String pattern = Arrays.toString(wanted).replace(Long.toString(ANY), "any");
      throw fault(name + " has the shape " + Arrays.toString(shape) + ", but must have " + pattern);
    }
    return tensor;
  }

  public IOException fault(String why) {
    return new IOException(file + ": " + why);
  }
}
