package dev.tenon;

import static dev.tenon.DType.BFLOAT16;
import static dev.tenon.DType.FLOAT16;
import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.FLOAT64;
import static dev.tenon.DType.INT32;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Each family of kernels against plain Java, so that it can run wherever a JVM does. Sizes are odd,
 * to reach the tails of vectors and the edges of tiles.
 */
@Tag("portable")
class KernelsTest {
  /** Multiples of 1/64 in [-4, 4), which every float type holds exactly. */
  private static double[] sample(int count) {
    return new Random(count).ints(count, -256, 256).mapToDouble(i -> i / 64.0).toArray();
  }

  private static Tensor tensor(double[] values, DType dtype, long... shape) {
    return Tensor.of(values, shape).astype(dtype);
  }

  private static double sum(int count, IntToDoubleFunction term) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
      sum += term.applyAsDouble(i);
    }
    return sum;
  }

  /** Allows this many units of the dtype's precision, relative to the value or else to 1. */
  private static void assertNear(
      Tensor actual, int units, int count, IntToDoubleFunction expected) {
    double[] values = actual.toDoubleArray();
    assertThat(values.length).isEqualTo(count);
    double tolerance = units == 0 ? 0 : units * actual.dtype().finfo().eps();
    for (int i = 0; i < count; i++) {
      double wanted = expected.applyAsDouble(i);
      if (!(Math.abs(values[i] - wanted) <= tolerance * Math.max(1, Math.abs(wanted)))) {
        throw new AssertionError("element " + i + " is " + values[i] + ", not " + wanted);
      }
    }
  }

  private static void assertMaps(Tensor actual, double[] input, DoubleUnaryOperator function) {
    assertNear(actual, 4, input.length, i -> function.applyAsDouble(input[i]));
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64"})
  void vectorMaths(DType dtype) {
    double[] values = sample(1031);
    Tensor x = tensor(values, dtype);
    assertMaps(x.exp(), values, Math::exp);
    assertMaps(x.tanh(), values, Math::tanh);
    assertMaps(x.sin(), values, Math::sin);
    assertMaps(x.abs().sqrt(), values, v -> Math.sqrt(Math.abs(v)));
    assertMaps(x.abs().add(1).log(), values, v -> Math.log(Math.abs(v) + 1));
    assertMaps(x.round(), values, Math::rint);
    assertMaps(Nn.sigmoid(x), values, v -> 1 / (1 + Math.exp(-v)));
  }

  @Test
  void specialValues() {
    float inf = Float.POSITIVE_INFINITY;
    Tensor x = Tensor.of(new float[] {Float.NaN, inf, -inf, -0f});
    assertThat(x.exp().toFloatArray()).containsExactly(Float.NaN, inf, 0, 1);
    assertThat(x.tanh().toFloatArray()).containsExactly(Float.NaN, 1, -1, -0f);
    assertThat(x.maximum(1).toFloatArray()).containsExactly(Float.NaN, inf, 1, 1);
    assertThat(x.toIntArray()).containsExactly(0, Integer.MAX_VALUE, Integer.MIN_VALUE, 0);
    assertThat(x.max().doubleValue()).isNaN();
    assertThat(x.astype(FLOAT16).toFloatArray()).containsExactly(x.toFloatArray());
    assertThat(x.astype(BFLOAT16).toFloatArray()).containsExactly(x.toFloatArray());
  }

  @Test
  void integersWrapAndNeverTrap() {
    Tensor x = Tensor.of(new int[] {Integer.MIN_VALUE, -7, 7});
    assertThat(x.subtract(1).toIntArray()).containsExactly(Integer.MAX_VALUE, -8, 6);
    assertThat(x.floorDivide(-1).toIntArray()).containsExactly(Integer.MIN_VALUE, 7, -7);
    assertThat(x.floorDivide(0).toIntArray()).containsExactly(0, 0, 0);
    assertThat(x.remainder(3).toIntArray()).containsExactly(1, 2, 1);
    assertThat(Tensor.scalar(1L).add(Long.MAX_VALUE - 1).longValue()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void broadcastsAndStridedViews() {
    double[] a = sample(67 * 45);
    double[] b = sample(67);
    Tensor transposed = tensor(a, FLOAT32, 67, 45).matrixTranspose();
    assertNear(transposed.copy(), 0, a.length, i -> a[i % 67 * 45 + i / 67]);
    assertNear(
        transposed.multiply(tensor(b, FLOAT64).flip()),
        0,
        a.length,
        i -> a[i % 67 * 45 + i / 67] * b[66 - i % 67]);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT32", "FLOAT64"})
  void reductionsAlongEachAxis(DType dtype) {
    double[] v = sample(5 * 19 * 131);
    Tensor x = tensor(v, dtype, 5, 19, 131);
    assertNear(x.sum(), 0, 1, i -> sum(v.length, k -> v[k]));
    assertNear(x.sum(0), 0, 19 * 131, i -> sum(5, k -> v[k * 19 * 131 + i]));
    assertNear(x.sum(1), 0, 5 * 131, i -> sum(19, k -> v[(i / 131 * 19 + k) * 131 + i % 131]));
    assertNear(x.mean(2), 2, 5 * 19, i -> sum(131, k -> v[i * 131 + k]) / 131);
    IntToDoubleFunction greatest =
        i -> Arrays.stream(v, i * 131, (i + 1) * 131).max().orElseThrow();
    assertNear(x.max(2), 0, 5 * 19, greatest);
    assertNear(x.takeAlongAxis(x.argmax(Axes.of(2).keepDims()), 2), 0, 5 * 19, greatest);
  }

  @ParameterizedTest
  @EnumSource(names = {"INT32", "FLOAT32", "FLOAT64"})
  void matmulAcrossTileEdges(DType dtype) {
    int[][] sizes = {{1, 1, 1}, {1, 70, 33}, {33, 70, 1}, {7, 5, 17}, {29, 531, 35}, {97, 9, 131}};
    for (int[] size : sizes) {
      int m = size[0];
      int k = size[1];
      int n = size[2];
      double[] a = Arrays.stream(sample(m * k)).map(Math::rint).toArray();
      double[] b = Arrays.stream(sample(k * n)).map(Math::floor).toArray();
      double[] c = new double[m * n];
      Arrays.setAll(c, i -> sum(k, j -> a[i / n * k + j] * b[j * n + i % n]));
      Tensor left = tensor(a, dtype, m, k);
      Tensor right = tensor(b, dtype, k, n);
      assertNear(left.matmul(right), 0, c.length, i -> c[i]);
      Tensor reversed = right.matrixTranspose().matmul(left.matrixTranspose());
      assertNear(reversed.matrixTranspose(), 0, c.length, i -> c[i]);
      assertNear(left.broadcastTo(2, m, k).matmul(right), 0, 2 * c.length, i -> c[i % c.length]);
    }
  }

  @Test
  void softmaxAndLayerNorm() {
    double[] v = sample(9 * 77);
    Tensor x = tensor(v, FLOAT32, 9, 77);
    double[] totals = new double[9];
    double[] means = new double[9];
    double[] variances = new double[9];
    Arrays.setAll(totals, row -> sum(77, k -> Math.exp(v[row * 77 + k])));
    Arrays.setAll(means, row -> sum(77, k -> v[row * 77 + k]) / 77);
    Arrays.setAll(variances, row -> sum(77, k -> Math.pow(v[row * 77 + k] - means[row], 2)) / 77);
    assertNear(Nn.softmax(x.add(1000), -1), 1, v.length, i -> Math.exp(v[i]) / totals[i / 77]);
    assertNear(
        Nn.layerNorm(x, null, null, 1e-5),
        8,
        v.length,
        i -> (v[i] - means[i / 77]) / Math.sqrt(variances[i / 77] + 1e-5));
  }

  @Test
  void convolutionWithStrideAndPadding() {
    double[] image = sample(3 * 11 * 13);
    double[] weight = sample(5 * 3 * 3 * 3);
    Tensor result =
        Nn.conv2d(
            tensor(image, FLOAT32, 1, 3, 11, 13),
            tensor(weight, FLOAT32, 5, 3, 3, 3),
            null,
            Conv.defaults().stride(2).padding(1));
    assertThat(result.shape()).containsExactly(1, 5, 6, 7);
    assertNear(result, 0, 5 * 6 * 7, i -> sum(27, tap -> convolutionTerm(image, weight, i, tap)));
  }

  private static double convolutionTerm(double[] image, double[] weight, int output, int tap) {
    int y = output / 7 % 6 * 2 + tap / 3 % 3 - 1;
    int x = output % 7 * 2 + tap % 3 - 1;
    boolean inside = 0 <= y && y < 11 && 0 <= x && x < 13;
    return inside ? image[(tap / 9 * 11 + y) * 13 + x] * weight[output / 42 * 27 + tap] : 0;
  }

  @Test
  void sortingIsStable() {
    double[] v = sample(3001);
    int[] order =
        IntStream.range(0, v.length)
            .boxed()
            .sorted(Comparator.comparingDouble(i -> v[i]))
            .mapToInt(i -> i)
            .toArray();
    Tensor x = tensor(v, FLOAT32);
    assertNear(x.argsort(), 0, v.length, i -> order[i]);
    assertNear(x.sort(), 0, v.length, i -> v[order[i]]);
    assertNear(x.topK(5).values(), 0, 5, i -> v[order[v.length - 1 - i]]);
  }

  @Test
  void decompositionsGiveTheirInputBack() {
    double[] v = sample(37 * 37);
    Tensor a = Tensor.of(v, 37, 37);
    Linalg.Svd svd = Linalg.svd(a);
    assertNear(svd.u().multiply(svd.s()).matmul(svd.vh()), 1 << 10, v.length, i -> v[i]);
    assertNear(Linalg.solve(a, a.matmul(a)), 1 << 20, v.length, i -> v[i]);
  }

  @Test
  void workThatIsSharedBetweenThreads() {
    int count = (1 << 20) + 3;
    try (Scope scope = Scope.open()) {
      Tensor x = Tensor.arange(INT32, 0, count, 1);
      assertThat(x.multiply(3).sum().longValue()).isEqualTo(3L * count * (count - 1) / 2);
      assertThat(x.flip().add(x).equal(count - 1).all().booleanValue()).isTrue();
      assertThat(scope.keep(x.argmax()).longValue()).isEqualTo(count - 1);
    }
  }
}
