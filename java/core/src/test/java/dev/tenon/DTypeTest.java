package dev.tenon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DTypeTest {
  @ParameterizedTest
  @EnumSource
  void theLibraryKnowsEachByTheSameCodeNameAndSize(DType dtype) {
    Tensor x = Tensor.zeros(dtype, 2);
    assertThat(x.dtype()).isEqualTo(dtype);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.size(1))
        .withMessageStartingWith("size(" + dtype + "[2])");
    try {
      Tensor.zeros(dtype, 1L << 52).close();
      throw new AssertionError("four pebibytes were granted");
    } catch (TensorMemoryException e) {
      assertThat(e.bytesWanted() >> 52).isEqualTo(dtype.byteSize());
    }
  }

  @ParameterizedTest
  @EnumSource(names = ".*FLOAT.*", mode = EnumSource.Mode.MATCH_ALL)
  void finfoAgreesWithTheKernels(DType dtype) {
    DType.FloatInfo info = dtype.finfo();
    Tensor one = Tensor.ones(dtype);
    Tensor infinity = one.divide(0);
    assertThat(one.nextafter(infinity).doubleValue()).isEqualTo(1 + info.eps());
    assertThat(infinity.nextafter(one).doubleValue()).isEqualTo(info.max()).isEqualTo(-info.min());
    assertThat(one.multiply(0).nextafter(one).doubleValue())
        .isEqualTo(info.smallestNormal() * info.eps());
  }

  @ParameterizedTest
  @EnumSource(names = ".*INT.*", mode = EnumSource.Mode.MATCH_ALL)
  void iinfoAgreesWithTheKernels(DType dtype) {
    Tensor infinities = Tensor.of(new double[] {-1, 1}).divide(0);
    assertThat(infinities.astype(dtype).toLongArray())
        .containsExactly(dtype.iinfo().min().longValue(), dtype.iinfo().max().longValue());
    assertThat(dtype.iinfo().max().subtract(dtype.iinfo().min()))
        .isEqualTo(BigInteger.TWO.pow(dtype.iinfo().bits()).subtract(BigInteger.ONE));
  }

  @Test
  void promotionDoesNotDependOnTheOrder() {
    assertThat(DType.resultType(DType.INT8, DType.UINT8, DType.FLOAT16)).isEqualTo(DType.FLOAT16);
    assertThat(DType.resultType(DType.INT8, DType.UINT8)).isEqualTo(DType.INT16);
    assertThat(DType.INT32.canCast(DType.FLOAT32)).isFalse();
    assertThat(DType.INT32.canCast(DType.FLOAT64)).isTrue();
  }
}
