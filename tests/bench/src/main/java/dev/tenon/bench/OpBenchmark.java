package dev.tenon.bench;

import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.ThreadParams;

/** What JMH times. Every task crosses into native code, so the compiler can drop none of it. */
@State(Scope.Thread)
public class OpBenchmark {
  /** The prepared case, from which the threads take turns. */
  static volatile List<Library.Task> tasks = List.of();

  private Library.Task task = tasks.get(0);

  @Setup
  public void choose(ThreadParams thread) {
    task = tasks.get(thread.getThreadIndex() % tasks.size());
  }

  @Benchmark
  public void op() {
    task.run();
  }
}
