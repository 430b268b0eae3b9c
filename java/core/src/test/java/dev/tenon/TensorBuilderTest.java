package dev.tenon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;

class TensorBuilderTest {
  @Test
  void fillsZerosInPlace() {
    Tensor built =
        Tensor.builder(DType.INT64, 2, 3)
            .set(new long[] {0, 0}, Long.MAX_VALUE)
            .set(new long[] {-1, -1}, 7.0)
            .put(2, Tensor.of(new float[] {1.5f, 2.5f}).flip())
            .build();
    assertThat(built.shape()).containsExactly(2, 3);
    assertThat(built.toLongArray()).containsExactly(Long.MAX_VALUE, 0, 2, 1, 0, 7);
    assertThat(Tensor.builder(DType.FLOAT32).set(new long[0], 0.5).build().doubleValue())
        .isEqualTo(0.5);
  }

  @Test
  void whatDoesNotFitChangesNothing() {
    TensorBuilder builder = Tensor.builder(DType.UINT8, 2, 2);
    for (long[] index : new long[][] {{0}, {0, 2}, {-3, 0}, {0, 0, 0}}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> builder.set(index, 1))
          .withMessageEndingWith("is not in shape [2, 2]");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.set(new long[] {0, 0}, 256))
        .withMessageContainingAll("256", "uint8");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.put(3, Tensor.ones(DType.UINT8, 2)))
        .withMessageContaining("2 elements from position 3 don't fit in 4");
    assertThat(builder.build().toIntArray()).containsExactly(0, 0, 0, 0);
  }

  @Test
  void aBuiltTensorNeverChanges() {
    TensorBuilder builder = Tensor.builder(DType.INT32, 1);
    Tensor built = builder.build();
    assertThatIllegalStateException().isThrownBy(() -> builder.set(new long[] {0}, 1));
    assertThatIllegalStateException().isThrownBy(builder::build);
    builder.close();
    assertThat(built.longValue()).isZero();
  }

  @Test
  void theTensorJoinsTheScopeInWhichItIsBuilt() {
    TensorBuilder builder = Scope.call(() -> Tensor.builder(DType.INT32, 1));
    Tensor[] built = new Tensor[1];
    Scope.run(() -> built[0] = builder.set(new long[] {0}, 1).build());
    assertThat(built[0].isClosed()).isTrue();
  }
}
