package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Guards start-up time without a clock: each of these costs a cold JVM 10 ms or more. */
class WarmStartTest extends Scenario {
  @Test
  void aWarmStartAvoidsTheSlowPartsOfTheJdk() {
    load(jvm());
    List<String> loaded =
        lines(jvm().args("-Xlog:class+load").classPath(application()).args(AddTwo.class.getName()));

    // What the JVM loads before the program is not Tenon's doing.
    List<String> byTenon = loaded.stream().dropWhile(line -> !line.contains("AddTwo")).toList();
    assertThat(String.join("\n", byTenon))
        .contains("NativeLoader")
        .doesNotContain(
            "LambdaMetafactory",
            "$$Lambda",
            "StringConcatFactory",
            "java.util.regex.Pattern ",
            "java.util.Formatter ",
            "MessageDigest",
            "java.lang.System$LoggerFinder",
            "ManagementFactory",
            "JarURLConnection",
            "Findings ",
            "Extractor ");
  }
}
