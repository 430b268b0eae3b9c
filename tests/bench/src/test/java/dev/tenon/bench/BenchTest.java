package dev.tenon.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** That the benchmark runs and can fail. No timing is judged here. */
class BenchTest {
  private static final Path FOLDER = Packaged.root().resolve("tests/bench");

  @Test
  void printsARowWithItsRatioAndChecksTheResults() {
    assertThat(bench("small", "threads", "--peers=numpy"))
        .containsPattern("add, 16 elements +\\d+\\.\\d\\d, target 2: (met|SHORT)")
        .containsPattern("two threads against one, own tensors +\\d+\\.\\d\\d, target 1.7")
        .containsPattern("add 16 in a Scope against NumPy +\\d+\\.\\d\\d, target 2")
        .contains("Results agree in 4 of 4 cases.");
  }

  @Test
  void clojureConvertsTheNumbersThatNumPyDoes() {
    assertThat(bench("conversion", "--peers=numpy"))
        .containsPattern("from doubles .* target at most 2: (met|SHORT)")
        .contains("The numbers agree.");
  }

  @Test
  void theSweepCallsEveryOpOfTheTable() {
    assertThat(bench("--sweep", "--peers=none", "--case= (float32|int32) plain"))
        .containsPattern("\n(\\d{3}) of Tenon's \\1 ops gave a result")
        .doesNotContain("fault");
  }

  @Test
  void theSweepCountsOnlyWhatItRanAndTimed() {
    assertThat(bench("--sweep", "--peers=numpy", "--case=^(add|exp) float32 plain"))
        .contains("\n2 of Tenon's ", " of 2 cases are more than");
  }

  @Test
  void aWrongResultIsADisagreement() {
    Child python = Tools.python();
    List<Path> path =
        List.of(FOLDER, FOLDER.resolve("../models/python"), FOLDER.resolve("../../gradle/tools"));
    String script =
        """
        import numpy as np
        from tenon_bench.measure import disagreement
        right = np.float32([1, 2])
        for result in [right + 1e-6, right + 1e-2, right * np.nan, right[:1], np.float64(right)]:
            print(disagreement(result, right) is not None)
        print(disagreement(np.int64([10**6 + 1]), np.int64([10**6])) is not None)
        """;

    python.env("PYTHONPATH", python.pathList(path)).args("-c", script);

    assertThat(python.run().expectSuccess().out().lines())
        .containsExactly("False", "True", "True", "True", "True", "True");
  }

  @Test
  @Tag("full")
  void theModelsAgreeWithPyTorchAndOnnxRuntime() {
    Tools.provision("python-torch");

    assertThat(bench("minilm", "resnet", "--case=3x37|201", "--peers=torch,onnxruntime"))
        .contains("MiniLM 3x37 against ONNX Runtime", "Results agree in 2 of 2 cases.");
  }

  private static String bench(String... arguments) {
    return Tools.hostPython()
        .env("JAVA_HOME", System.getProperty("java.home"))
        .args(FOLDER.resolve("bench.py"), "--rounds=1", "--seconds=0.1")
        .args("--jars", Packaged.path("benchJars").getParent())
        .args((Object[]) arguments)
        .run()
        .expectSuccess()
        .out();
  }
}
