package dev.tenon.explain;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Measures the whole {@code explain} command on a DLL of 400 MB, beside a JVM that does nothing.
 */
public final class ExplainBenchmark {
  private static final int RUNS = 9;

  /** Java can't ask for a child's peak memory. Linux counts it in KB. */
  private static final String MEASURE =
      """
      import resource, subprocess, sys, time
      start = time.perf_counter()
      status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
      peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
      print(status, time.perf_counter() - start, peak / 1024)
      """;

  private record Cost(double seconds, double megabytes) {}

  private ExplainBenchmark() {}

  public static void main(String[] arguments) {
    Path provider = RealFiles.onnxProvider();
    Cost[] idle = new Cost[RUNS];
    Cost[] explain = new Cost[RUNS];
    for (int run = 0; run < RUNS; run++) {
      idle[run] = measure(0, "--version");
      explain[run] = measure(1, "explain", provider);
    }
    Cost base = summarise(idle);
    Cost cost = summarise(explain);
    String row = "%-10s %5.2f s (median of %d)  %4.0f MB (peak)%n";
    System.out.printf(row, "--version", base.seconds(), RUNS, base.megabytes());
    System.out.printf(row, "explain", cost.seconds(), RUNS, cost.megabytes());
    System.out.printf("explain takes %.1f times as long%n", cost.seconds() / base.seconds());
    if (cost.seconds() >= 1 || cost.megabytes() >= 200) {
      throw new AssertionError("the target is under 1 s and 200 MB");
    }
  }

  private static Cost measure(int status, Object... arguments) {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    Child child = Child.command("python3", "-c", MEASURE, java, "-jar", Packaged.distJar());
    String[] figures = child.args(arguments).run().expectSuccess().out().strip().split(" ", -1);
    if (Integer.parseInt(figures[0]) != status) {
      throw new AssertionError(arguments[0] + " ended with status " + figures[0]);
    }
    return new Cost(Double.parseDouble(figures[1]), Double.parseDouble(figures[2]));
  }

  private static Cost summarise(Cost[] runs) {
    return new Cost(
        Arrays.stream(runs).mapToDouble(Cost::seconds).sorted().toArray()[RUNS / 2],
        Arrays.stream(runs).mapToDouble(Cost::megabytes).max().orElseThrow());
  }
}
