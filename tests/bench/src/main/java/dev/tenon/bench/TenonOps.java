package dev.tenon.bench;

import static java.util.Objects.requireNonNull;

import dev.tenon.Attention;
import dev.tenon.Conv;
import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Fft;
import dev.tenon.Fused;
import dev.tenon.Index;
import dev.tenon.Linalg;
import dev.tenon.MutableTensor;
import dev.tenon.Nn;
import dev.tenon.Optimizer;
import dev.tenon.Padding;
import dev.tenon.Pool;
import dev.tenon.Resize;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import dev.tenon.examples.ResNet;
import dev.tenon.models.internal.encoder.Batch;
import dev.tenon.models.internal.encoder.Encoder;
import dev.tenon.models.internal.files.ModelFolder;
import dev.tenon.models.internal.files.Weights;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the name of an op into a call on given tensors. */
final class TenonOps {
  private TenonOps() {}

  /** The encoder within {@code Embedder}, which starts from ids in Java arrays. */
  private static Supplier<Object> encoder(Path folder, Tensor ids) throws IOException {
    Weights weights = new Weights(folder, Device.cpu(), new ArrayList<>());
    Encoder encoder = new Encoder(new ModelFolder(folder).config, weights);
    List<int[]> rows = new ArrayList<>();
    ids.unstack(0).forEach(row -> rows.add(row.toIntArray()));
    long[] shape = {ids.size(0), ids.size(1), encoder.width()};
    return () -> Scope.call(() -> encoder.encode(new Batch(rows, List.of())).reshape(shape));
  }

  private static Tensor formula(String name, Tensor a, Tensor b) {
    switch (name) {
      case "chain":
        return a.multiply(b).add(a).tanh().multiply(b);
      case "distances":
        return a.subtract(b).square().sum(1);
      case "ten":
        Tensor root = a.multiply(b).add(a).multiply(b).subtract(a).abs().sqrt();
        return root.multiply(b).add(a).maximum(b).subtract(a);
      default:
        throw new UnsupportedOperationException("no formula is named " + name);
    }
  }

  /** A name is a public method's, unless it is spelt out here. Text after a colon is a variant. */
  static Supplier<Object> bind(Request request, Tensor[] x) throws IOException {
    String name = request.op.replaceFirst(":.*", "");
    String variant = request.op.replaceFirst("[^:]*:?", "");
    Tensor a = x[0];
    Tensor b = x[Math.min(1, x.length - 1)];
    long[] shape = b.shape();
    DType dtype = b.dtype();
    int axis = request.numbers.length == 0 ? 0 : (int) request.numbers[0];
    TensorRandom random = TensorRandom.seeded(1);
    switch (name) {
      case "bert":
        return encoder(Path.of(requireNonNull(request.model)), a);
      case "resnet":
        ResNet resNet = new ResNet(Path.of(requireNonNull(request.model)), Device.cpu());
        return () -> resNet.logits(a);
      case "train":
        return new TrainingStep(variant, x)::run;
      case "attention":
        Attention options =
            variant.isEmpty() ? Attention.defaults() : Attention.defaults().causal();
        return () -> Nn.attention(a, b, x[2], options);
      case "replaceRows":
        MutableTensor table = a.mutableCopy();
        return () -> {
          for (long row = 0, rows = a.size(0); row < rows; row++) {
            table.set(b, Index.at(row));
          }
          return table.get(Index.at(-1));
        };
      case "appendRows":
        return () ->
            Scope.call(
                () -> {
                  MutableTensor rows = Tensor.zeros(dtype, 0, shape[0]).mutableCopy();
                  for (int row = 0; row < request.numbers[0]; row++) {
                    rows.append(a, 0);
                  }
                  return rows.snapshot();
                });
      case "nearest":
        DType sums = dtype.isFloating() ? DType.FLOAT32 : DType.INT32;
        return () -> Scope.call(() -> a.matmulAs(b, sums).topK(axis));
      case "sgd":
      case "adamW":
        Optimizer optimizer = name.equals("sgd") ? Optimizer.sgd(0.1) : Optimizer.adamW(0.1);
        Optimizer.State<Tensor> state = optimizer.start(a);
        return () -> Scope.call(() -> optimizer.step(state, b).parameters());
      case "dropout":
        return () -> Nn.dropout(a, 0.1, random);
      case "batchNormTraining":
        return () ->
            Scope.call(() -> Nn.batchNormTraining(a, b, b, null, null, 0.1, 1e-5).output());
      case "matmulAs":
        DType wide = dtype.isFloating() ? DType.FLOAT64 : DType.INT64;
        return () -> a.matmulAs(b, wide);
      case "add":
        return x.length == 1 ? () -> a.add(1) : () -> a.add(b);
      case "scopedAdd":
        return () -> {
          try (Scope scope = Scope.open()) {
            return scope.keep(a.add(b));
          }
        };
      case "fused":
        Fused fused = Fused.of(in -> List.of(formula(variant, in.get(0), in.get(1))));
        return () -> fused.apply(a, b).get(0);
      case "full":
        return () -> Tensor.full(dtype, shape, 1);
      case "arange":
        return () -> Tensor.arange(dtype, 0, shape[0] * shape[1], 1);
      case "linspace":
        return () -> Tensor.linspace(dtype, 0, 100, shape[0] * shape[1], true);
      case "fftfreq":
        return () -> Fft.fftfreq(shape[0] * shape[1]);
      case "rfftfreq":
        return () -> Fft.rfftfreq(shape[0] * shape[1]);
      case "eye":
        return () -> Tensor.eye(dtype, shape[0]);
      case "meshgrid":
        return () -> Tensor.meshgrid(a, b);
      case "oneHot":
        return () -> a.oneHot(shape[0], dtype);
      case "uniform":
        return () -> random.uniform(dtype, shape);
      case "normal":
        return () -> random.normal(dtype, shape);
      case "integers":
        return () -> random.integers(dtype, shape, 0, 100);
      case "permutation":
        return () -> random.permutation(shape[0] * shape[1]);
      case "to":
        return () -> a.to(Device.cpu());
      case "astype":
        DType target = DType.valueOf(variant.toUpperCase(Locale.ROOT));
        return () -> a.astype(target);
      case "clipNumbers":
        return () -> a.clip(0, 50);
      case "whereNumber":
        return () -> a.where(b, 0);
      case "whereNumbers":
        return () -> a.where(1, 0);
      case "roundTo":
        return () -> a.round(2);
      case "histogramByEdges":
        return () -> a.histogram(b);
      case "quantiles":
        return () -> a.quantile(request.numbers);
      case "groupNorm":
        return () -> Nn.groupNorm(a, 8, null, null, 1e-5);
      case "convTranspose2d":
        return () -> Nn.convTranspose2d(a, b, null, Conv.defaults().stride(2));
      case "reshape":
        return () -> a.reshape(-1);
      case "permuteDims":
        return () -> a.permuteDims(1, 0);
      case "expandDims":
        return () -> a.expandDims(0);
      case "broadcastTo":
        return () -> a.broadcastTo(shape);
      case "broadcastArrays":
        return () -> Tensor.broadcastArrays(a, b);
      case "splitAt":
        return () -> a.split(new long[] {7, 100}, 1);
      case "concat":
        return () -> Tensor.concat(List.of(a, b), axis);
      case "stack":
        return () -> Tensor.stack(List.of(a, b), axis);
      case "tile":
        return () -> a.tile(2, 2);
      case "pad":
        Padding padding = variant.equals("reflect") ? Padding.of(3, 3).reflect() : Padding.of(3, 3);
        return () -> a.pad(padding);
      case "get":
        return () -> a.get(Index.of(b));
      case "set":
        return () -> a.set(b, Index.of(x[2]));
      case "scatterAdd":
        return () -> a.scatterAdd(b, Index.of(x[2]));
      case "tensordot":
        return () -> a.tensordot(b, new int[] {0}, new int[] {1});
      case "tensordotLast":
        return () -> a.tensordot(b, 1);
      case "einsum":
        return () -> Tensor.einsum("ij,ij->i", a, b);
      case "frobeniusNorm":
        return () -> Linalg.matrixNorm(a);
      case "conv1d":
        return () -> Nn.conv1d(a, b, null, Conv.defaults());
      case "conv2d":
        return () -> Nn.conv2d(a, b, null, Conv.defaults());
      case "maxPool1d":
        return () -> Nn.maxPool1d(a, Pool.window(2));
      case "maxPool2d":
        return () -> Nn.maxPool2d(a, Pool.window(2));
      case "avgPool1d":
        return () -> Nn.avgPool1d(a, Pool.window(2));
      case "avgPool2d":
        return () -> Nn.avgPool2d(a, Pool.window(2));
      case "resize":
        return () -> Nn.resize(a, Resize.linear(64, 64));
      default:
        return method(name, x, request.numbers);
    }
  }

  /** Finds the method that takes these tensors and numbers, with integers where it has a choice. */
  private static Supplier<Object> method(String name, Tensor[] tensors, double[] numbers) {
    Method[] candidates =
        Stream.of(Tensor.class, Nn.class, Linalg.class, Fft.class)
            .flatMap(type -> Arrays.stream(type.getMethods()))
            .filter(method -> method.getName().equals(name))
            .sorted(Comparator.comparing(method -> method.toString().contains("double")))
            .toArray(Method[]::new);
    for (Method candidate : candidates) {
      MethodHandle bound = applied(candidate, tensors, numbers);
      if (bound != null) {
        return () -> invoke(bound);
      }
    }
    throw new UnsupportedOperationException("no method " + name + " takes these arguments");
  }

  private static @Nullable MethodHandle applied(Method method, Tensor[] tensors, double[] numbers) {
    MethodHandle handle;
    try {
      handle = MethodHandles.publicLookup().unreflect(method);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    List<Class<?>> types = handle.type().parameterList();
    if (types.size() != tensors.length + numbers.length) {
      return null;
    }
    List<Object> arguments = new ArrayList<>();
    for (int i = 0; i < types.size(); i++) {
      Class<?> type = types.get(i);
      if (i < tensors.length ? type != Tensor.class : !type.isPrimitive()) {
        return null;
      } else if (i < tensors.length) {
        arguments.add(tensors[i]);
      } else if (type == double.class) {
        arguments.add(numbers[i - tensors.length]);
      } else {
        arguments.add((int) numbers[i - tensors.length]);
      }
    }
    return MethodHandles.insertArguments(handle, 0, arguments.toArray())
        .asType(MethodType.methodType(Object.class));
  }

  private static Object invoke(MethodHandle bound) {
    try {
      return (Object) bound.invokeExact();
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }
}
