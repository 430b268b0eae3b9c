package dev.tenon.oracle;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.tenon.Conv;
import dev.tenon.Index;
import dev.tenon.Nn;
import dev.tenon.Resize;
import dev.tenon.Tensor;
import dev.tenon.TensorMemoryException;
import org.junit.jupiter.api.Test;

/** Legal calls that NumPy is too slow to judge. A careless op would take terabytes, or hours. */
class HugeArgumentsTest {
  private static final long MILLION = 1 << 20;
  private static final long TRILLION = MILLION * MILLION;

  @Test
  void twoIndexTensorsReadOnlyWhatTheyPick() {
    Tensor rows = Tensor.arange(MILLION).flip().broadcastTo(MILLION, MILLION);
    Index picks = Index.of(Tensor.of(new long[] {1, -1}));
    assertThat(rows.get(picks, picks).toLongArray()).containsExactly(MILLION - 2, 0);

    Tensor turned = Tensor.arange(6000).reshape(10, 20, 30).permuteDims(2, 0, 1).flip(1);
    assertThat(turned.get(picks, picks, Index.range(0, 2)).toLongArray())
        .containsExactly(4801, 4831, 29, 59);
  }

  @Test
  void aFarDilationNeedsNoImageOfItsSize() {
    Tensor image = Tensor.arange(FLOAT32, 0, 16, 1).reshape(1, 4, 4);
    Tensor kernel = Tensor.arange(FLOAT32, 0, 9, 1).reshape(1, 1, 3, 3);
    Conv far = Conv.defaults().dilation(MILLION).padding(MILLION);
    assertThat(Nn.conv2d(image, kernel, null, far).arrayEqual(image.multiply(4))).isTrue();
  }

  @Test
  void aMeanOfManyIntegersDoesNotWrap() {
    Tensor many = Tensor.scalar(Integer.MAX_VALUE).broadcastTo((1L << 32) + 8);
    assertThat(many.mean().doubleValue()).isEqualTo(Integer.MAX_VALUE);
  }

  @Test
  void aResultThatCannotFitIsRefusedBeforeAnyWork() {
    Tensor threes = Tensor.scalar(3).broadcastTo(1000 * TRILLION);
    assertThatExceptionOfType(TensorMemoryException.class).isThrownBy(() -> threes.pow(threes));
    assertThatExceptionOfType(TensorMemoryException.class).isThrownBy(threes::nonzero);
    assertThatExceptionOfType(TensorMemoryException.class)
        .isThrownBy(() -> threes.repeat(threes, 0));
  }

  @Test
  void aSmallResultTakesNoWork() {
    assertThat(Tensor.ones(INT8, 1).tile(0, TRILLION).shape()).containsExactly(0, TRILLION);
    Tensor none = Tensor.zeros(FLOAT32, 0, 1, TRILLION);
    assertThat(none.diff(2, TRILLION - 1).shape()).containsExactly(0, 1, 1);
    assertThat(Nn.resize(none, Resize.linear(2).antialias()).shape()).containsExactly(0, 1, 2);
    assertThat(Tensor.arange(2).isin(Tensor.scalar(1).broadcastTo(TRILLION)).toBooleanArray())
        .containsExactly(false, true);
  }
}
