package dev.tenon.bench;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.ops.transforms.Transforms;

/** ND4J, the peer on the JVM. It frees each result at once, as the other libraries do. */
final class Nd4jLibrary implements Library {
  private static final Map<String, BiFunction<INDArray[], int[], INDArray>> OPS =
      Map.ofEntries(
          entry("add", (x, numbers) -> x[0].add(x[1])),
          entry(
              "fused:chain",
              (x, n) -> Transforms.tanh(x[0].mul(x[1]).addi(x[0]), false).muli(x[1])),
          entry("exp", (x, numbers) -> Transforms.exp(x[0])),
          entry("tanh", (x, numbers) -> Transforms.tanh(x[0])),
          entry("softmax", (x, axis) -> Nd4j.nn().softmax(x[0], 1)),
          entry(
              "layerNorm",
              (x, numbers) ->
                  Nd4j.math().standardize(x[0], 1).muliRowVector(x[1]).addiRowVector(x[2])),
          entry("sum", (x, axes) -> x[0].sum(axes)),
          entry("max", (x, axes) -> x[0].max(axes)),
          entry("argmax", (x, axes) -> x[0].argMax(axes)),
          entry("sort", (x, numbers) -> Nd4j.sort(x[0].dup(), x[0].rank() - 1, true)),
          entry("copy", (x, numbers) -> x[0].dup('c')),
          entry("matmul", (x, numbers) -> multiply(x[0], x[1])),
          entry("take", (x, axis) -> new NDBase().gather(x[0], x[1], axis[0])));

  @Override
  public String about() {
    Object blas = Nd4j.getExecutioner().getEnvironmentInformation().get("blas.vendor");
    int threads = Nd4j.factory().blas().getMaxThreads();
    return "1.0.0-M2.1; " + blas + ", " + threads + " threads";
  }

  @Override
  public Collection<String> ops() {
    return OPS.keySet();
  }

  @Override
  public Task prepare(Request request) {
    INDArray[] stored = new INDArray[request.inputs.size()];
    INDArray[] inputs = new INDArray[stored.length];
    for (int i = 0; i < stored.length; i++) {
      Request.Input input = request.inputs.get(i);
      stored[i] = Nd4j.createFromNpyFile(new File(input.file));
      inputs[i] = input.view.equals("transposed") ? stored[i].transpose() : stored[i];
    }
    int[] numbers = Arrays.stream(request.numbers).mapToInt(number -> (int) number).toArray();
    BiFunction<INDArray[], int[], INDArray> op = requireNonNull(OPS.get(request.op));
    return new Task() {
      @Override
      public void run() {
        free(op.apply(inputs, numbers));
      }

      @Override
      public long[] save(@Nullable Path file) throws IOException {
        INDArray result = op.apply(inputs, numbers);
        if (file != null) {
          INDArray rowMajor = result.dup('c');
          Nd4j.writeAsNumpy(rowMajor, file.toFile());
          free(rowMajor);
        }
        long[] shape = result.shape();
        free(result);
        return shape;
      }

      @Override
      public void close() {
        Arrays.stream(stored).forEach(Nd4jLibrary::free);
      }
    };
  }

  private static INDArray multiply(INDArray a, INDArray b) {
    return a.rank() == 2 ? a.mmul(b) : Nd4j.matmul(a, b);
  }

  private static void free(INDArray array) {
    if (array.closeable()) {
      array.close();
    }
  }
}
