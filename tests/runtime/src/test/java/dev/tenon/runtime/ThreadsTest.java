package dev.tenon.runtime;

import static dev.tenon.runtime.Programs.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Tools;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each crowd makes several times the garbage that its memory limit allows. */
class ThreadsTest {
  @Test
  void sixtyFourThreads() {
    Child jvm = Child.java().property("tenon.memory.max", "160m").property("tenon.threads", 4);
    assertThat(run(jvm, Crowd.class, "platform", 64, 50)).containsExactly("left 0 0");
  }

  @Tag("full")
  @ParameterizedTest(name = "JDK {0}")
  @ValueSource(ints = {21, 25})
  void tenThousandVirtualThreads(int version) {
    Child jvm =
        Child.java(Tools.jdk(version))
            .property("tenon.memory.max", "256m")
            .property("jdk.virtualThreadScheduler.parallelism", 4);
    assertThat(run(jvm, Crowd.class, "virtual", 10_000, 1)).containsExactly("left 0 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"return", "exit"})
  void aLongOpStallsNeitherCollectionNorTheEndOfTheJvm(String ending) {
    assertThat(run(Child.java().property("tenon.threads", 2), Busy.class, ending))
        .containsExactly("collected, and still in the op: true", "hook 1");
  }
}
