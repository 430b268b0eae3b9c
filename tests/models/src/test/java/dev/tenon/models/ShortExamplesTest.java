package dev.tenon.models;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ShortExamplesTest {
  @Test
  void quickStartPrintsTheSoftmax() {
    // The first row is the softmax of (3, 1, 0), and the last that of (-1, -1, 3).
    assertThat(Examples.run("QuickStart").expectSuccess().out())
        .containsSubsequence("[[0.84379", "0.11419", "0.04201", "0.96466", "[0, 1, 2]");
  }

  @Test
  void twoComponentsExplainAllButTheNoise() {
    String out = Examples.run("Pca").expectSuccess().out();

    assertThat(figure(out, "variance explained")).isBetween(0.99, 0.9999);
    assertThat(figure(out, "R squared")).isBetween(0.99, 1.0);
  }

  @Test
  void theNetworkLearnsTheCircle() {
    String out = Examples.run("Train").expectSuccess().out();

    assertThat(figure(out, "loss at step 0")).isGreaterThan(0.5);
    assertThat(figure(out, "loss at step 500")).isLessThan(0.15);
    assertThat(figure(out, "accuracy")).isGreaterThan(0.95);
  }

  private static double figure(String output, String label) {
    Matcher line = Pattern.compile("(?m)^" + label + ": (.*)$").matcher(output);
    assertThat(line.find()).as("%s in %s", label, output).isTrue();
    return Double.parseDouble(line.group(1));
  }
}
