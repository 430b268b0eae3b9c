package dev.tenon.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.testing.Child;
import java.io.BufferedReader;
import java.io.IOException;

/** A child that runs beside the test. Closing it kills it. */
final class Running implements AutoCloseable {
  private final Process process;
  private final BufferedReader out;

  Running(Child child) throws IOException {
    process = child.builder().redirectError(ProcessBuilder.Redirect.INHERIT).start();
    out = process.inputReader(UTF_8);
  }

  String nextLine() throws IOException {
    return out.readLine();
  }

  /** Ends the script's "wait". */
  void resume() throws IOException {
    process.getOutputStream().close();
  }

  void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }
}
