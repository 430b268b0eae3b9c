package dev.tenon;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("portable")
class ErrorsTest {
  private final Tensor x = Tensor.ones(FLOAT32, 2, 3);

  private static void assertRefused(ThrowingCallable call, String... words) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContainingAll(words);
  }

  @AfterEach
  void theNextCallWorks() {
    assertThat(x.add(x).sum().doubleValue()).isEqualTo(12);
  }

  @Test
  void wrongShapes() {
    assertRefused(() -> x.matmul(x), "matmul(float32[2, 3], float32[2, 3]): ");
    assertRefused(() -> x.add(x.matrixTranspose()), "add(float32[2, 3], float32[3, 2]): ");
    assertRefused(() -> x.reshape(4), "reshape(float32[2, 3]): ", "[4]");
    assertRefused(() -> Tensor.of(new int[5], 2, 3), "of: ", "holds 6 elements, not 5");
    assertRefused(x::doubleValue, "doubleValue(float32[2, 3]): ", "6 elements");
  }

  @Test
  void aWrongDtype() {
    assertRefused(() -> x.bitwiseAnd(x), "bitwiseAnd(float32[2, 3], float32[2, 3]): ");
  }

  @Test
  void anAxisOrAnIndexOutOfRange() {
    assertRefused(() -> x.sum(2), "sum(float32[2, 3]): ", "axis 2");
    assertRefused(() -> x.size(Integer.MIN_VALUE), "size(float32[2, 3]): ", "axis -2147483648");
    assertRefused(() -> x.getDouble(0, 7), "getDouble(float32[2, 3]): ", "7");
    assertRefused(() -> x.take(Tensor.of(new long[] {Long.MIN_VALUE}), 0), "take(");
  }

  @Test
  void nulls() {
    assertRefused(() -> x.add(null), "add: a tensor is null");
    assertRefused(() -> x.astype(null), "astype: the dtype is null");
    assertRefused(() -> Tensor.concat(Arrays.asList(x, null), 0), "concat: a tensor is null");
  }

  @Test
  void aSizeThatOverflowsOrIsNegative() {
    assertRefused(() -> Tensor.zeros(INT8, 1L << 32, 1L << 32), "overflows");
    assertRefused(() -> Tensor.zeros(FLOAT32, Long.MAX_VALUE), "overflows");
    assertRefused(() -> x.broadcastTo(1L << 62, 2, 3), "broadcastTo(", "overflows");
    assertRefused(() -> Tensor.zeros(INT8, 2, -5), "-5");
  }

  @Test
  void aRequestAboveTheMemoryLimit() {
    long allowed = Tenon.memory().bytesAllowed();
    assertThatExceptionOfType(TensorMemoryException.class)
        .isThrownBy(() -> Tensor.zeros(INT8, allowed + 1))
        .withMessageContainingAll("wanted " + (allowed + 1), "tenon.memory.max")
        .satisfies(
            e -> {
              assertThat(e.bytesWanted()).isEqualTo(allowed + 1);
              assertThat(e.bytesHeld()).isBetween(24L, allowed);
              assertThat(e.bytesAllowed()).isEqualTo(allowed);
            });
  }

  @Test
  void aTruncatedFile() throws IOException {
    // Not a temporary file of the JDK's: under Wine, seeding its SecureRandom ends the JVM.
    Path file = Path.of(System.getProperty("java.io.tmpdir"), "x" + System.nanoTime() + ".npy");
    try {
      Npy.write(file, x);
      assertThat(Npy.read(file).arrayEqual(x)).isTrue();
      byte[] whole = Files.readAllBytes(file);
      Files.write(file, Arrays.copyOf(whole, whole.length - 1));
      assertThatIOException()
          .isThrownBy(() -> Npy.read(file))
          .withMessageContainingAll(file.toString(), "truncated");
    } finally {
      Files.deleteIfExists(file);
    }
  }

  @Test
  void aClosedTensor() {
    Tensor closed = x.copy();
    closed.close();
    List<ThrowingCallable> calls =
        List.of(closed::exp, closed::shape, closed::toFloatArray, () -> x.matmul(closed));
    for (ThrowingCallable call : calls) {
      assertThatIllegalStateException().isThrownBy(call).withMessageContaining("is closed");
    }
    assertThat(closed).hasToString("tensor(closed)");
  }
}
