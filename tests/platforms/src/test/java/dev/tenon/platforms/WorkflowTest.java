package dev.tenon.platforms;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("full")
class WorkflowTest {
  static Stream<Path> workflows() throws IOException {
    try (Stream<Path> files = Files.list(Packaged.root().resolve(".github/workflows"))) {
      return files.toList().stream();
    }
  }

  @ParameterizedTest
  @MethodSource("workflows")
  void passesActionlint(Path workflow) {
    assertThat(Child.command(Tools.provision("actionlint"), workflow).run().expectSuccess().out())
        .isEmpty();
  }
}
