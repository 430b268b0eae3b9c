package dev.tenon.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.DoubleStream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Answers the driver's requests, one line of JSON each, for the library that its argument names.
 */
public final class Worker {
  private final Library library;

  private Worker(Library library) {
    this.library = library;
  }

  public static void main(String[] args) throws IOException {
    PrintStream answers = System.out;
    System.setOut(System.err);
    Worker worker = new Worker(args[0].equals("nd4j") ? new Nd4jLibrary() : new TenonLibrary());
    Gson gson = new Gson();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      answers.println(gson.toJson(worker.answer(gson.fromJson(line, Request.class))));
    }
  }

  private Map<String, Object> answer(Request request) {
    try {
      switch (request.ask) {
        case "about":
          String about = library.about() + "; Java " + Runtime.version();
          return Map.of("about", about, "ops", library.ops());
        case "prepare":
          return prepare(request);
        default:
          return Map.of("samples", request.jmh ? timeWithJmh(request) : timeInLoop(request));
      }
    } catch (IOException | RunnerException | RuntimeException | UnsatisfiedLinkError e) {
      return Map.of("error", e.toString());
    }
  }

  private Map<String, Object> prepare(Request request) throws IOException {
    OpBenchmark.tasks.forEach(Library.Task::close);
    List<Library.Task> tasks = new ArrayList<>();
    OpBenchmark.tasks = tasks;
    while (tasks.size() < request.copies) {
      tasks.add(library.prepare(request));
    }
    long[] shape = tasks.get(0).save(request.result == null ? null : Path.of(request.result));
    return Map.of("shape", shape, "seconds", sample(tasks.get(0), 0));
  }

  /**
   * JMH doesn't fork, so that the inputs stay loaded while the other libraries take their turns.
   * The JIT compiler thus sees a mix of ops, as it does in an application.
   */
  private static double[] timeWithJmh(Request request) throws RunnerException {
    Options options =
        new OptionsBuilder()
            .include(OpBenchmark.class.getName())
            .forks(0)
            .threads(request.threads)
            .syncIterations(request.threads > 1)
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.SECONDS)
            .warmupIterations(1)
            .warmupTime(TimeValue.microseconds((long) (request.warmUp * 1e6)))
            .measurementIterations(request.samples)
            .measurementTime(TimeValue.microseconds((long) (request.seconds * 1e6)))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    return new Runner(options)
        .runSingle().getBenchmarkResults().stream()
            .flatMap(result -> result.getIterationResults().stream())
            .mapToDouble(iteration -> iteration.getPrimaryResult().getScore())
            .toArray();
  }

  /** For the sweep, whose thousands of short samples JMH would take too long to set up. */
  private static double[] timeInLoop(Request request) {
    Library.Task task = OpBenchmark.tasks.get(0);
    sample(task, request.warmUp);
    return DoubleStream.generate(() -> sample(task, request.seconds))
        .limit(request.samples)
        .toArray();
  }

  private static double sample(Library.Task task, double seconds) {
    long start = System.nanoTime();
    for (long calls = 1; ; calls++) {
      task.run();
      double spent = (System.nanoTime() - start) / 1e9;
      if (spent >= seconds) {
        return spent / calls;
      }
    }
  }
}
