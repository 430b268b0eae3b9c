package dev.tenon.bench;

import static dev.tenon.DType.FLOAT32;

import dev.tenon.DType;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.TensorMemoryException;
import dev.tenon.TensorRandom;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Prints the MiB that the system gives a long training run, or one long attention. */
public final class Footprint {
  private Footprint() {}

  /**
   * Takes {@code train} and some numbers of steps, or {@code attention} and a length. With {@code
   * step}, a model and the shape of a batch, it prints whether a step fits in the memory limit.
   */
  public static void main(String[] arguments) throws IOException {
    if (arguments[0].equals("step")) {
      long[] shape = Arrays.stream(arguments).skip(2).mapToLong(Long::parseLong).toArray();
      System.out.println(stepFits(arguments[1], shape));
      return;
    }
    TensorRandom random = TensorRandom.seeded(0);
    if (arguments[0].equals("attention")) {
      Tensor x = random.uniform(FLOAT32, 8, Integer.parseInt(arguments[1]), 64);
      double before = resident();
      Tensor result = Nn.attention(x, x, x);
      System.out.println(status("VmHWM") - before - result.size() * Float.BYTES / 1048576.0);
      return;
    }
    Tensor labels = Tensor.arange(DType.INT64, 0, 128, 1).remainder(10);
    Tensor[] inputs = {random.normal(FLOAT32, 128, 784), labels, random.normal(FLOAT32, 1 << 20)};
    TrainingStep step = new TrainingStep("mlp", inputs);
    int done = 0;
    for (String steps : List.of(arguments).subList(1, arguments.length)) {
      for (; done < Integer.parseInt(steps); done++) {
        step.run().close();
      }
      System.out.println(resident());
    }
  }

  private static boolean stepFits(String model, long[] shape) {
    try {
      Tensor numbers = Tensor.ones(FLOAT32, 1).broadcastTo(1 << 21);
      Tensor[] inputs = {Tensor.ones(FLOAT32, shape), Tensor.zeros(DType.INT64, shape[0]), numbers};
      new TrainingStep(model, inputs).run().close();
      return true;
    } catch (TensorMemoryException e) {
      return false;
    }
  }

  /** In MiB, or 0 where the system is not Linux. */
  static double resident() throws IOException {
    return status("VmRSS");
  }

  private static double status(String field) throws IOException {
    Path status = Path.of("/proc/self/status");
    List<String> lines = Files.exists(status) ? Files.readAllLines(status) : List.of();
    return lines.stream()
        .filter(line -> line.startsWith(field))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
        .sum();
  }
}
