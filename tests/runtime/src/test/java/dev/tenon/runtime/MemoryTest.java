package dev.tenon.runtime;

import static dev.tenon.runtime.Programs.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.DType;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Tools;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** These go by Tenon's own count of bytes; {@link MemoryBench} measures the process. */
class MemoryTest {
  private static final Path THIS_JDK = Path.of(System.getProperty("java.home"));

  private static Child jvm(Path jdk, String flags) {
    return Child.command(jdk.resolve("bin/java")).args((Object[]) flags.split(" "));
  }

  private static void assertKeepsTheLimit(Child jvm) {
    assertThat(run(jvm.property("tenon.memory.max", "64m"), Memory.class, "limit"))
        .containsExactly(
            "wanted 10 held 60 allowed 64 pooled 0",
            "a sound stream is not called damaged",
            "then 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-XX:+UseG1GC", "-XX:+UseG1GC -XX:+DisableExplicitGC"})
  void fourGigabytesOfTemporariesNeverAddUpToOne(String flags) {
    List<String> peakMebibytes = run(jvm(THIS_JDK, flags), Memory.class, "forget");
    assertThat(Long.parseLong(peakMebibytes.get(0))).isBetween(8L, 1000L);
  }

  @Test
  void aLoopWithRetainOnlyStaysSmallAndPromptsNoCollection() {
    assertThat(run(Child.java(), Memory.class, "retain")).containsExactly("collections 0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-XX:+UseSerialGC -Xcheck:jni",
        "-XX:+UseParallelGC -XX:+DisableExplicitGC",
        "-XX:+UseG1GC -XX:+DisableExplicitGC -Xcheck:jni",
        "-XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent",
        "-XX:+UseZGC -Xmx256m",
        "-XX:+UseZGC -Xmx256m -XX:+DisableExplicitGC",
        "-XX:+UseShenandoahGC -Xmx256m",
        "-XX:+UseShenandoahGC -Xmx256m -XX:+DisableExplicitGC"
      })
  void atTheLimitGarbageGoesFirstAndThenItThrows(String flags) {
    assertKeepsTheLimit(jvm(THIS_JDK, flags));
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(ints = {11, 21, 25})
  void otherJvmsCollectWithExplicitCollectionDisabled(int version) {
    assertKeepsTheLimit(jvm(Tools.jdk(version), "-XX:+DisableExplicitGC"));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void threadsThatHoldHalfTheLimitAreNeverRefused() {
    assertThat(run(Child.java().property("tenon.memory.max", "256m"), Footprint.class, "crowd"))
        .containsExactly("0");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void solveAndRepeatTakeLittleMoreThanTheirResults() {
    assertThat(run(Child.java().property("tenon.memory.max", "192m"), Footprint.class, "work"))
        .containsExactly("50000001");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void tensorsThatHoldNoBytesPromptACollectionToo() {
    // With this much room, the JVM has no reason of its own to collect.
    Child jvm = jvm(THIS_JDK, "-XX:+UseSerialGC -Xms1g -Xmn800m");
    assertThat(Long.parseLong(run(jvm, Footprint.class, "forgetViews").get(0))).isLessThan(10_000);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void viewsCountAgainstTheLimit() {
    Child jvm = Child.java().property("tenon.memory.max", "16m");
    assertThat(Long.parseLong(run(jvm, Footprint.class, "holdViews").get(0)))
        .isBetween(30_000L, 60_000L);
  }

  @ParameterizedTest
  @ValueSource(ints = {2000, 16_000, 1_000_000})
  @EnabledOnOs(OS.LINUX)
  void whereTheSystemRefusesMemoryTheJvmHasRoomToGoOn(int bytes) {
    // Nothing protects a compiler thread that allocates just as the memory runs out.
    Child jvm =
        jvm(THIS_JDK, "-Xint -Xmx256m -XX:+UseSerialGC -XX:CompressedClassSpaceSize=64m")
            .env("MALLOC_ARENA_MAX", "2")
            .under("sh", "-c", "ulimit -v 1800000; exec \"$@\"", "sh");
    assertThat(run(jvm, Footprint.class, "exhaust", bytes, bytes)).containsExactly("16000");
  }

  @Test
  void broadcastsRepeatsAndSmallStacksWorkNearTheLimit() {
    assertThat(run(Child.java().property("tenon.memory.max", "100m"), Memory.class, "tight"))
        .containsExactly("200000", "70400000", "73400320", "1.0");
  }

  @Test
  void aStepInPlaceNeedsNoRoomForASecondState() {
    assertThat(run(Child.java().property("tenon.memory.max", "100m"), Memory.class, "train"))
        .containsExactly("75", "50");
  }

  @Test
  void smallTensorsThatAreKeptForReuseGiveWayAtTheLimit() {
    assertThat(run(Child.java().property("tenon.memory.max", "1m"), Memory.class, "spares"))
        .containsExactly("786432");
  }

  @Test
  void theTraceSaysWhereAClosedTensorWasMadeAndClosed() {
    assertThat(run(Child.java().property("tenon.memory.trace", "on"), Traced.class))
        .singleElement()
        .asString()
        .containsPattern("made at \\S+Traced.make\\(.* closed at \\S+Traced.main\\(");
  }

  @Test
  void whatTheSystemRefusesIsAnExceptionToo() {
    assertThat(run(Child.java().property("tenon.memory.max", "1000t"), Memory.class, "refused"))
        .singleElement()
        .asString()
        .contains("wanted 562949953421312 bytes", "the system has less");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anIdleProcessSleepsAndGivesPooledMemoryBack() {
    assertThat(run(Child.java().property("tenon.threads", 3), Idle.class))
        .containsExactly("asleep [tenon-cpu-1, tenon-cpu-2]");
  }

  @Test
  void moreElementsThanAnIntCanCount() {
    long last = (1L << 31) + 5;
    Scope.run(
        () -> {
          Tensor x =
              Tensor.builder(DType.INT8, 2, (last + 1) / 2).put(last, Tensor.scalar(7)).build();
          assertThat(x.size()).isEqualTo(last + 1);
          assertThat(x.getLong(1, -1)).isEqualTo(7);
          Tensor y = x.flatten().add(1);
          assertThat(y.sum().longValue()).isEqualTo(last + 8);
          assertThat(y.argmax().longValue()).isEqualTo(last);
          assertThat(y.slice(0, last - 1, last + 1).toIntArray()).containsExactly(1, 8);
          assertThat(y.take(Tensor.of(new long[] {last, 0})).toIntArray()).containsExactly(8, 1);
          assertThat(y.toString()).contains("1, 1, 8]");
        });
  }
}
