package dev.tenon.models;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.DType;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import java.nio.file.Path;
import java.util.List;

/** Runs the examples as a user does, and the Python programs that judge them. */
final class Examples {
  private Examples() {}

  static Outcome run(String example, Object... arguments) {
    return Child.java()
        .args("--enable-native-access=ALL-UNNAMED")
        .property("tenon.device", "cpu")
        .classPath(Packaged.distJar(), Packaged.path("examplesJar"))
        .args("dev.tenon.examples." + example)
        .args(arguments)
        .run();
  }

  /** Bad input gets status 1 and one line, which is returned. */
  static String refusal(Outcome outcome) {
    assertThat(outcome.expectStatus(1).err()).startsWith("error: ").hasLineCount(1);
    return outcome.err();
  }

  static String python(Child interpreter, String script, Object... arguments) {
    Path root = Packaged.root();
    return interpreter
        .env("PYTHONPATH", interpreter.pathList(List.of(root.resolve("gradle/tools"))))
        .args(root.resolve("tests/models/python").resolve(script))
        .args(arguments)
        .run()
        .expectSuccess()
        .out();
  }

  /** The greatest difference, which is NaN if either has one. */
  static double distance(Tensor actual, Tensor expected) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(actual.dtype()).isEqualTo(DType.FLOAT32);
    return actual.subtract(expected).abs().max().doubleValue();
  }
}
