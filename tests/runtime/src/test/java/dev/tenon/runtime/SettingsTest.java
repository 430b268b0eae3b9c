package dev.tenon.runtime;

import static dev.tenon.runtime.Programs.program;
import static dev.tenon.runtime.Programs.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  private static Outcome outcome(Child jvm) {
    return program(jvm, Configured.class).run().expectSuccess();
  }

  @Test
  void byDefaultNothingIsLogged() {
    assertThat(outcome(Child.java()).err()).isEmpty();
  }

  @Test
  void threadsFollowTheProcessorsThatTheJvmIsGiven() {
    Child jvm = Child.java().args("-XX:ActiveProcessorCount=5").env("TENON_LOG", "debug");
    assertThat(outcome(jvm).err()).contains("cpu: 5 threads");
  }

  @Test
  void aPropertyWinsOverItsVariable() {
    Outcome outcome =
        outcome(
            Child.java()
                .env("TENON_MEMORY_MAX", "1.5g")
                .env("TENON_THREADS", "7")
                .property("tenon.threads", 3)
                .property("tenon.log", "DEBUG"));
    assertThat(outcome.out()).isEqualTo("allowed 1610612736\n");
    assertThat(outcome.err()).contains("cpu: 3 threads");
  }

  @ParameterizedTest
  @CsvSource({
    "tenon.threads, TENON_THREADS, 0, 2",
    "tenon.memory.max, TENON_MEMORY_MAX, 50%, 1g",
    "tenon.log, TENON_LOG, loud, off"
  })
  void aBadValueIsNamedAndCanBeMended(String name, String variable, String bad, String good) {
    List<String> lines = run(Child.java().env(variable, bad), Configured.class, name, good);
    assertThat(lines).hasSize(2);
    assertThat(lines.get(0)).startsWith(variable + " is \"" + bad).endsWith("[SETTING_INVALID]");
  }
}
