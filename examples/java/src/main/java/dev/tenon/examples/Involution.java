package dev.tenon.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.Cuda;
import dev.tenon.CudaKernel;
import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.NativeLoadError;
import dev.tenon.Padding;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;

/**
 * A kernel of your own: the involution operator of {@code involution.cu}, checked against the same
 * thing in tensor ops. It needs a GPU and NVRTC.
 */
public final class Involution {
  private static final int SIZE = 3;
  private static final int BLOCK = 256;

  private Involution() {}

  /** Prints how far the two results are apart, and fails if they disagree. */
  public static void main(String[] args) throws IOException {
    try (Scope scope = Scope.open()) {
      Device gpu = Device.cuda(0);
      CudaKernel kernel = Cuda.compile(source(), "involution<" + SIZE + ">", gpu);

      TensorRandom random = TensorRandom.seeded(1).on(gpu);
      Tensor x = random.normal(DType.FLOAT32, 2, 8, 13, 17);
      Tensor kernels = random.normal(DType.FLOAT32, 2, 2, SIZE * SIZE, 13, 17);
      Tensor fused = withKernel(kernel, x, kernels);
      Tensor composed = withOps(x, kernels);
      scope.retainOnly(fused, composed);

      double difference = fused.subtract(composed).abs().max().doubleValue();
      System.out.println(kernel + " differs from tensor ops by at most " + (float) difference);
      if (!fused.allClose(composed, 1e-5, 1e-5)) {
        System.exit(1);
      }
    } catch (NativeLoadError e) {
      System.err.println(e.report());
      System.exit(1);
    }
  }

  private static String source() throws IOException {
    try (InputStream in = Involution.class.getResourceAsStream("involution.cu")) {
      return new String(Objects.requireNonNull(in).readAllBytes(), UTF_8);
    }
  }

  private static Tensor withKernel(CudaKernel kernel, Tensor x, Tensor kernels) {
    return kernel
        .launch()
        .input(x)
        .input(kernels)
        .output(DType.FLOAT32, x.shape())
        .scalar(x.size())
        .scalar(Math.toIntExact(x.size(1) / kernels.size(1)))
        .scalar(Math.toIntExact(x.size(2)))
        .scalar(Math.toIntExact(x.size(3)))
        .grid((x.size() + BLOCK - 1) / BLOCK)
        .block(BLOCK)
        .run()
        .get(0);
  }

  /** Adds up one shifted copy of the image for each tap, where the kernel reads each pixel once. */
  private static Tensor withOps(Tensor x, Tensor kernels) {
    long height = x.size(2);
    long width = x.size(3);
    long border = SIZE / 2;
    Tensor padded =
        x.reshape(x.size(0), kernels.size(1), -1, height, width)
            .pad(Padding.of(0, 0, 0, 0, 0, 0, border, border, border, border));
    Tensor sum = x.scalarLike(0);
    for (int tap = 0; tap < SIZE * SIZE; tap++) {
      long top = tap / SIZE;
      long left = tap % SIZE;
      Tensor shifted = padded.slice(3, top, top + height).slice(4, left, left + width);
      sum = sum.add(shifted.multiply(kernels.slice(2, tap, tap + 1L)));
    }
    return sum.reshape(x.shape());
  }
}
