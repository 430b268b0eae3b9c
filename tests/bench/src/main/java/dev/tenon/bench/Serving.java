package dev.tenon.bench;

import com.google.gson.Gson;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.tenon.Device;
import dev.tenon.models.Embedder;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Takes LIBRARY FOLDER, and then "time SECONDS" or "soak REQUESTS". Prints one line of JSON. */
public final class Serving {
  private static final int THREADS = 8;
  private static final String SHORT = "How does a tenon fit into its mortise?";
  private static final String CLAUSE = " The joiner cuts each shoulder square, and pares it.";

  private interface Model {
    float[][] embed(List<String> texts);
  }

  private Serving() {}

  public static void main(String[] arguments) throws Exception {
    Model model =
        arguments[0].equals("tenon")
            ? Embedder.load(Path.of(arguments[1]), Device.cpu())::embed
            : LangChain4j.model();
    float[] vector = model.embed(List.of(SHORT))[0];
    long now = System.currentTimeMillis();
    Map<String, Object> answer =
        new HashMap<>(Map.of("resident", Footprint.resident(), "vector", vector));
    answer.put("first", now - ManagementFactory.getRuntimeMXBean().getStartTime());

    double amount = Double.parseDouble(arguments[3]);
    if (arguments[2].equals("soak")) {
      answer.put("resident", soak(model, (int) amount));
    } else if (amount > 0) {
      List<String> batch =
          IntStream.range(0, 64)
              .mapToObj(i -> "Step " + i + "." + " Then".repeat(i % 7) + CLAUSE.repeat(i % 8))
              .collect(Collectors.toList());
      answer.put("single", millisEach(() -> model.embed(List.of(SHORT)), 1, amount));
      answer.put("batch", millisEach(() -> model.embed(batch), 1, amount));
      answer.put("threads", millisEach(() -> model.embed(List.of(SHORT)), THREADS, amount));
    }
    System.out.println(new Gson().toJson(answer));
    System.exit(0);
  }

  /** Times the second of two equal spells. */
  private static double millisEach(Runnable request, int threads, double seconds) throws Exception {
    double millis = 0;
    for (int spell = 0; spell < 2; spell++) {
      AtomicInteger done = new AtomicInteger();
      long start = System.nanoTime();
      inThreads(
          threads,
          () -> {
            request.run();
            done.incrementAndGet();
            return System.nanoTime() - start < seconds * 1e9;
          });
      millis = (System.nanoTime() - start) / 1e6 / done.get();
    }
    return millis;
  }

  private static List<Double> soak(Model model, int requests) throws Exception {
    List<Double> sizes = new ArrayList<>();
    AtomicInteger next = new AtomicInteger();
    for (int tenth = 1; tenth <= 10; tenth++) {
      long stop = (long) requests * tenth / 10;
      inThreads(
          THREADS,
          () -> {
            int number = next.incrementAndGet();
            model.embed(List.of("Order " + number + CLAUSE.repeat(number % 50 == 0 ? 9 : 0)));
            return number < stop;
          });
      sizes.add(Footprint.resident());
    }
    return sizes;
  }

  /** Each thread takes steps until one returns false. */
  private static void inThreads(int count, Callable<Boolean> step) throws Exception {
    Callable<Boolean> steps =
        () -> {
          boolean goesOn = true;
          while (goesOn) {
            goesOn = step.call();
          }
          return true;
        };
    ExecutorService pool = Executors.newFixedThreadPool(count);
    try {
      for (Future<Boolean> thread : pool.invokeAll(Collections.nCopies(count, steps))) {
        thread.get();
      }
    } finally {
      pool.shutdown();
    }
  }

  /** Apart, so that Tenon's run needs none of its classes. */
  private static final class LangChain4j {
    private static final String MODEL =
        "dev.langchain4j.model.embedding.onnx.allminilml6v2.AllMiniLmL6V2EmbeddingModel";

    /** By name, so that compiling this downloads no model. */
    static Model model() throws ReflectiveOperationException {
      EmbeddingModel model =
          Class.forName(MODEL).asSubclass(EmbeddingModel.class).getConstructor().newInstance();
      return texts ->
          model
              .embedAll(texts.stream().map(TextSegment::from).collect(Collectors.toList()))
              .content()
              .stream()
              .map(embedding -> embedding.vector())
              .toArray(float[][]::new);
    }
  }
}
