package dev.tenon.loading;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;

/** Times whole JVMs, with default flags and a warm cache, taking turns so that drift cancels. */
public final class StartupBench {
  private static final int WARM_UPS = 3;
  private static final int RUNS = 41;
  private static final double TARGET = 2.5;

  private StartupBench() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    double[] empty = new double[RUNS];
    double[] adding = new double[RUNS];
    for (int run = -WARM_UPS; run < RUNS; run++) {
      empty[Math.max(run, 0)] = millis(Empty.class);
      adding[Math.max(run, 0)] = millis(AddTwo.class);
    }
    double ratio = median(adding) / median(empty);
    System.out.printf(
        "start-up on Java %s: empty program %.1f ms, adding two tensors %.1f ms, ratio %.2f"
            + " (target: at most %.1f, %s; medians of %d)%n",
        System.getProperty("java.version"),
        median(empty),
        median(adding),
        ratio,
        TARGET,
        ratio <= TARGET ? "met" : "MISSED",
        RUNS);
  }

  private static double millis(Class<?> program) throws IOException, InterruptedException {
    ProcessBuilder jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                program.getName())
            .inheritIO();
    long start = System.nanoTime();
    if (jvm.start().waitFor() != 0) {
      throw new IllegalStateException(program.getName() + " failed");
    }
    return (System.nanoTime() - start) / 1e6;
  }

  private static double median(double[] samples) {
    return Arrays.stream(samples).sorted().toArray()[samples.length / 2];
  }
}
