package dev.tenon.bench;

import dev.tenon.DType;
import dev.tenon.Histogram;
import dev.tenon.Index;
import dev.tenon.Linalg;
import dev.tenon.Npy;
import dev.tenon.Scope;
import dev.tenon.Tenon;
import dev.tenon.Tensor;
import dev.tenon.TopK;
import dev.tenon.Unique;
import dev.tenon.internal.BuildInfo;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tenon. All that is timed goes through its public API. */
final class TenonLibrary implements Library {
  @Override
  public String about() {
    Tenon.load();
    return BuildInfo.VERSION;
  }

  /** The op table, so that the sweep can tell whether it has missed an op. */
  @Override
  public Collection<String> ops() {
    Stream<String> general =
        Arrays.stream(tableClass("Ops").getDeclaredMethods())
            .map(Method::getName)
            .map(name -> name.replaceAll("[A-Z]", "_$0").toUpperCase(Locale.ROOT));
    Stream<String> elementwise =
        Stream.of("Ops$Unary", "Ops$Binary")
            .flatMap(name -> Arrays.stream(tableClass(name).getEnumConstants()))
            .map(Object::toString);
    return Stream.concat(general, elementwise).collect(Collectors.toList());
  }

  private static Class<?> tableClass(String name) {
    try {
      return Class.forName("dev.tenon." + name);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public Task prepare(Request request) throws IOException {
    Tensor[] inputs = new Tensor[request.inputs.size()];
    for (int i = 0; i < inputs.length; i++) {
      Request.Input input = request.inputs.get(i);
      inputs[i] = Scope.call(() -> read(input));
    }
    Supplier<Object> op = TenonOps.bind(request, inputs);
    return new Task() {
      @Override
      public void run() {
        free(op.get());
      }

      @Override
      public long[] save(@Nullable Path file) throws IOException {
        return Scope.call(() -> write(first(op.get()), file));
      }

      @Override
      public void close() {
        free(List.of(inputs));
      }
    };
  }

  private static Tensor read(Request.Input input) throws IOException {
    DType dtype = DType.valueOf(input.dtype.toUpperCase(Locale.ROOT));
    Tensor stored = Npy.read(Path.of(input.file)).astype(dtype);
    switch (input.view) {
      case "transposed":
        return stored.matrixTranspose();
      case "stepped":
        return stored.get(Index.ellipsis(), Index.all().step(2));
      default:
        return stored;
    }
  }

  private static long[] write(Tensor result, @Nullable Path file) throws IOException {
    if (file != null) {
      // A stream spares the wait for the disk.
      try (OutputStream out = Files.newOutputStream(file)) {
        Npy.write(out, result);
      }
    }
    return result.shape();
  }

  private static void free(Object result) {
    if (result instanceof Tensor) {
      ((Tensor) result).close();
    } else if (result instanceof List) {
      ((List<?>) result).forEach(TenonLibrary::free);
    } else {
      try {
        ((AutoCloseable) result).close();
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    }
  }

  /** The tensor that comes first in NumPy's form of this result. */
  private static Tensor first(Object result) {
    if (result instanceof List) {
      return (Tensor) ((List<?>) result).get(0);
    } else if (result instanceof TopK) {
      return ((TopK) result).values();
    } else if (result instanceof Histogram) {
      return ((Histogram) result).counts();
    } else if (result instanceof Unique) {
      return ((Unique) result).values();
    } else if (result instanceof Linalg.Slogdet) {
      return ((Linalg.Slogdet) result).sign();
    } else if (result instanceof Linalg.Qr) {
      return ((Linalg.Qr) result).q();
    } else if (result instanceof Linalg.Svd) {
      return ((Linalg.Svd) result).u();
    } else if (result instanceof Linalg.Eig) {
      return ((Linalg.Eig) result).eigenvalues();
    } else if (result instanceof Linalg.Eigh) {
      return ((Linalg.Eigh) result).eigenvalues();
    }
    return (Tensor) result;
  }
}
