package dev.tenon.internal.jni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.Tensor;
import dev.tenon.TensorMemoryException;
import java.io.IOException;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Portable, since each system unwinds a panic in its own way. */
@Tag("portable")
class FaultsTest {
  @SuppressWarnings("ImmutableEnumChecker") // The lambdas have no state.
  enum Stage {
    ARGUMENT(FaultNatives::inArgument),
    BODY(FaultNatives::inBody),
    RESULT(FaultNatives::inResult),
    AFTER_A_CALLBACK(fault -> callBack(() -> Tensor.scalar(1).close(), fault)),
    WITHIN_A_CALLBACK(fault -> callBack(() -> FaultNatives.inBody(fault), FaultNatives.NONE));

    final IntConsumer inject;

    Stage(IntConsumer inject) {
      this.inject = inject;
    }
  }

  private static void callBack(Runnable callback, int then) {
    FaultNatives.inCallback(callback, then);
  }

  private static void assertThrown(Stage stage, int fault, Class<?> type, String message) {
    assertThatThrownBy(() -> stage.inject.accept(fault))
        .isExactlyInstanceOf(type)
        .hasMessageEndingWith(message);
  }

  @AfterEach
  void theNextCallWorks() {
    assertThat(Tensor.scalar(1).add(1).longValue()).isEqualTo(2);
  }

  @ParameterizedTest
  @EnumSource
  void anErrorBecomesItsException(Stage stage) {
    stage.inject.accept(FaultNatives.NONE);
    assertThrown(stage, FaultNatives.ARGUMENT, IllegalArgumentException.class, "injected");
    assertThrown(stage, FaultNatives.STATE, IllegalStateException.class, "injected");
    assertThrown(stage, FaultNatives.IO, IOException.class, "injected");
    assertThatExceptionOfType(TensorMemoryException.class)
        .isThrownBy(() -> stage.inject.accept(FaultNatives.MEMORY))
        .matches(e -> e.bytesWanted() == 1 && e.bytesHeld() == 2 && e.bytesAllowed() == 3);
  }

  @ParameterizedTest
  @EnumSource
  void aPanicBecomesAnException(Stage stage) {
    assertThrown(stage, FaultNatives.PANIC, RuntimeException.class, "report it: panic: injected");
    assertThrown(
        stage, FaultNatives.PANIC_THAT_PANICS_WHEN_DROPPED, RuntimeException.class, "no message");
  }

  @ParameterizedTest
  @EnumSource
  void aFailureToReportIsStillAFailure(Stage stage) {
    assertThrown(stage, FaultNatives.EXCEPTION_LOST, RuntimeException.class, "was lost");
    assertThatThrownBy(() -> stage.inject.accept(FaultNatives.WHILE_MAKING_THE_EXCEPTION))
        .hasStackTraceContaining("Natives.raise");
  }

  @Test
  void whatACallbackThrowsOutranksWhatFollows() {
    Error thrown = new OutOfMemoryError("planted");
    Runnable failing =
        () -> {
          throw thrown;
        };
    for (int then : new int[] {FaultNatives.NONE, FaultNatives.ARGUMENT, FaultNatives.PANIC}) {
      assertThatThrownBy(() -> callBack(failing, then)).isSameAs(thrown);
    }
  }

  @Test
  void stringsCrossUnchanged() {
    for (String text : new String[] {null, "", "a\0b", "größe 重み 🙂"}) {
      assertThat(FaultNatives.echo(text)).isEqualTo(text);
    }
    assertThat(FaultNatives.echo("half \ud83d a pair")).matches("half .+ a pair");
    assertThatThrownBy(() -> FaultNatives.logFromThread(null)).hasMessage("an argument is null");
  }
}
