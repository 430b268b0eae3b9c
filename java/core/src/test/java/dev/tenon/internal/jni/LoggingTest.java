package dev.tenon.internal.jni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.Await;
import dev.tenon.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("portable")
class LoggingTest {
  /** Where the JDK sends {@code System.Logger}'s records by default. */
  private final Logger logger = Logger.getLogger("dev.tenon");

  private final List<String> records = new ArrayList<>();

  private void onRecord(Runnable reaction) {
    logger.setFilter(
        record -> {
          synchronized (records) {
            records.add(record.getLevel() + " " + record.getMessage());
          }
          reaction.run();
          return false;
        });
  }

  private void assertRecorded(String... expected) throws InterruptedException {
    // The reaper may be the one that delivers.
    Await.until(
        "the records arrive",
        () -> {
          synchronized (records) {
            return records.size() >= expected.length;
          }
        });
    assertThat(records).containsExactlyInAnyOrder(expected);
  }

  @AfterEach
  void removeTheFilter() {
    logger.setFilter(null);
  }

  @Test
  void aRecordFromRustsOwnThreadArrivesAndItsLoggerMayUseTenon() throws InterruptedException {
    onRecord(() -> Tensor.scalar(1).close());
    FaultNatives.logFromThread("größe {0} 🙂");
    assertRecorded("WARNING größe {0} 🙂");
  }

  /** How JShell and nREPL interrupt an evaluation on older JDKs. */
  @Test
  @SuppressWarnings("removal")
  void aStopThatArrivesWhileLoggingIsNotLost() {
    onRecord(
        () -> {
          throw new ThreadDeath();
        });
    // The reaper may take a record first, but hardly three in a row.
    assertThatThrownBy(() -> List.of("a", "b", "c").forEach(FaultNatives::logFromThread))
        .isInstanceOf(ThreadDeath.class);
  }

  @Test
  void aLoggerThatThrowsDoesNotFailTheCall() throws InterruptedException {
    onRecord(
        () -> {
          throw new IllegalStateException("planted");
        });
    FaultNatives.logFromThread("first");
    FaultNatives.logFromThread("second");
    assertRecorded("WARNING first", "WARNING second");
  }
}
