package dev.tenon;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Arrays, nested arrays and buffers, in and out. */
@Tag("portable")
class HostDataTest {
  @Test
  void eachKindOfArrayKeepsItsBits() {
    assertThat(Tensor.of(new boolean[] {true, false}).toBooleanArray())
        .containsExactly(true, false);
    assertThat(Tensor.of(new byte[] {-128, 127}).toByteArray()).containsExactly(-128, 127);
    assertThat(Tensor.of(new short[] {-300}).toShortArray()).containsExactly((short) -300);
    assertThat(Tensor.of(new int[] {1 << 31}).toIntArray()).containsExactly(1 << 31);
    assertThat(Tensor.of(new long[] {~(1L << 63)}).toLongArray()).containsExactly(Long.MAX_VALUE);
    assertThat(Tensor.of(new float[] {-0f, Float.MIN_VALUE}).toFloatArray())
        .containsExactly(-0f, Float.MIN_VALUE);
    assertThat(Tensor.of(new double[] {Math.PI}).toDoubleArray()).containsExactly(Math.PI);
    assertThat(Tensor.of(new float[0]).shape()).containsExactly(0);
    assertThat(Tensor.of(new float[0], 3, 0).toDoubleArray()).isEmpty();
  }

  @Test
  void anArrayIsCopiedInPieces() {
    int[] values = IntStream.range(0, (1 << 18) + 5).toArray();
    Tensor x = Tensor.of(values);
    assertThat(Arrays.mismatch(x.toIntArray(), values)).isEqualTo(-1);
    boolean[] flags = new boolean[(1 << 20) + 5];
    flags[flags.length - 2] = true;
    assertThat(Arrays.mismatch(Tensor.of(flags).toBooleanArray(), flags)).isEqualTo(-1);
    values[0] = 7;
    assertThat(x.getLong(0)).isZero();
  }

  @Test
  void viewsComeOutInRowMajorOrderAndConverted() {
    Tensor x = Tensor.of(new byte[] {1, 2, 3, 4, 5, (byte) 200}, 2, 3).astype(DType.UINT8);
    assertThat(x.matrixTranspose().toLongArray()).containsExactly(1, 4, 2, 5, 3, 200);
    assertThat(x.get(Index.at(1)).toByteArray()).containsExactly(4, 5, 200);
    assertThat(x.slice(1, 2, 3).broadcastTo(2, 2).toFloatArray()).containsExactly(3, 3, 200, 200);
    assertThat(x.getDouble(-1, -1)).isEqualTo(200);
  }

  @Test
  void copyToFillsTheStartOfAnArrayOrNothing() {
    Tensor x = Tensor.of(new int[] {1, 2});
    double[] roomy = {9, 9, 9};
    x.copyTo(roomy);
    assertThat(roomy).containsExactly(1, 2, 9);
    long[] tight = {9};
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.copyTo(tight))
        .withMessage("copyTo: needs room for 2 elements, but has it for 1");
    assertThat(tight).containsExactly(9);
  }

  @Test
  void aTensorTooBigForAnArraySaysSo() {
    Tensor huge = Tensor.scalar(1f).broadcastTo(1L << 31);
    assertThatIllegalArgumentException()
        .isThrownBy(huge::toFloatArray)
        .withMessageContaining("toFloatArray: 2147483648 elements are too many for a Java array");
    assertThat(huge.toString()).contains("...");
  }

  @Test
  void nestedArrays() {
    Tensor x = Tensor.fromNested(new short[][][] {{{1, 2, 3}}, {{4, 5, 6}}});
    assertThat(x.dtype()).isEqualTo(DType.INT16);
    assertThat(x.shape()).containsExactly(2, 1, 3);
    assertThat(x.toIntArray()).containsExactly(1, 2, 3, 4, 5, 6);
    assertThat(Tensor.fromNested(new boolean[][] {{true}, {false}}).toIntArray())
        .containsExactly(1, 0);
    assertThat(Tensor.fromNested(new float[2][0][5]).shape()).containsExactly(2, 0, 0);
  }

  @Test
  void aRaggedArrayNamesItsRow() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.fromNested(new int[][][] {{{1, 2}}, {{3}}}))
        .withMessageEndingWith("row [1][0] has length 1, but the first has 2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.fromNested(new int[][] {null, {1}}))
        .withMessageEndingWith("row [0] is null");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.fromNested(new char[][] {{'a'}}))
        .withMessageEndingWith("not char[][]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.fromNested(List.of(List.of(1, 2), List.of(3))))
        .withMessageEndingWith("row [1] has length 1, but the first has 2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.fromNested(List.of(new int[1], new float[1])))
        .withMessageEndingWith("row [1] is float[], but the first is int[]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.fromNested(List.of(List.of(1), 2)))
        .withMessageEndingWith("row [1] is a java.lang.Integer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.of(new Float[][] {{1f, 2f}, {3f, null}}))
        .withMessageStartingWith("of: the item at [1][1] is null");
    List<Object> ring = new ArrayList<>();
    ring.add(ring);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.fromNested(ring))
        .withMessageEndingWith("holds itself");
  }

  @Test
  void aTypedBufferGivesWhatRemainsAndKeepsItsPosition() {
    FloatBuffer floats = FloatBuffer.wrap(new float[] {1, 2, 3, 4}).position(1).limit(3);
    assertThat(Tensor.of(floats.asReadOnlyBuffer()).toFloatArray()).containsExactly(2, 3);
    assertThat(Tensor.of(floats, 2, 1).shape()).containsExactly(2, 1);
    assertThat(floats.position()).isEqualTo(1);
    assertThat(Tensor.of(ShortBuffer.wrap(new short[] {-5})).longValue()).isEqualTo(-5);
    assertThat(Tensor.of(LongBuffer.wrap(new long[] {-5})).longValue()).isEqualTo(-5);
    assertThat(Tensor.of(DoubleBuffer.wrap(new double[] {0.1})).doubleValue()).isEqualTo(0.1);
    assertThat(Tensor.of(IntBuffer.allocate(0)).shape()).containsExactly(0);
  }

  @Test
  void copyToAdvancesABufferOfEitherOrder() {
    Tensor x = Tensor.arange(40_000);
    for (ByteOrder order : List.of(BIG_ENDIAN, LITTLE_ENDIAN)) {
      FloatBuffer buffer = ByteBuffer.allocateDirect(4 * 40_002).order(order).asFloatBuffer();
      x.copyTo(buffer.put(-1));
      assertThat(buffer.position()).isEqualTo(40_001);
      assertThat(buffer.get(40_000)).isEqualTo(39_999);
      assertThat(Tensor.of(buffer.flip().position(1)).arrayEqual(x)).isTrue();
    }
  }

  @Test
  void bytesAreReadInTheBuffersOrder() {
    ByteBuffer bytes = ByteBuffer.wrap(new byte[] {9, 0x3c, 0, 0, 2}).position(1);
    assertThat(Tensor.of(bytes, DType.UINT16).toIntArray()).containsExactly(0x3c00, 2);
    assertThat(Tensor.of(bytes, DType.FLOAT16).getDouble(0)).isEqualTo(1);
    assertThat(Tensor.of(bytes, DType.BOOL).toIntArray()).containsExactly(1, 0, 0, 1);
    assertThat(Tensor.of(bytes.order(LITTLE_ENDIAN), DType.INT32).longValue()).isEqualTo(0x200003c);
    assertThat(bytes.position()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource(names = "BOOL", mode = EnumSource.Mode.EXCLUDE)
  void bytesAreWrittenInTheBuffersOrder(DType dtype) {
    int width = dtype.byteSize();
    byte[] bits = new byte[5 * width];
    new Random(width).nextBytes(bits);
    ByteBuffer swapped = ByteBuffer.allocate(bits.length + 2).order(LITTLE_ENDIAN).position(1);
    Tensor.of(ByteBuffer.wrap(bits), dtype).copyTo(swapped);
    assertThat(swapped.position()).isEqualTo(bits.length + 1);
    for (int i = 0; i < bits.length; i++) {
      assertThat(swapped.get(1 + (i ^ (dtype.part().byteSize() - 1)))).isEqualTo(bits[i]);
    }
  }

  @Test
  void anUnfitBufferIsRefusedUntouched() {
    Tensor x = Tensor.of(new int[] {1, 2});
    ByteBuffer tight = ByteBuffer.allocate(7);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.copyTo(tight))
        .withMessageContaining("room for 2");
    assertThat(tight).isEqualTo(ByteBuffer.allocate(7));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> x.copyTo(ByteBuffer.allocate(8).asReadOnlyBuffer()))
        .withMessageContaining("read-only");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Tensor.of(tight, DType.FLOAT32))
        .withMessage("of: 7 bytes are no whole number of float32 elements");
  }
}
