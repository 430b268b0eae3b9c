package dev.tenon.runtime;

import dev.tenon.Conv;
import dev.tenon.DType;
import dev.tenon.Linalg;
import dev.tenon.Nn;
import dev.tenon.Npz;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Calls each op with the least stack that the JVM lets it have. An overflow in Java is an
 * exception, but one in the library would end the process.
 */
public final class FullStack {
  private FullStack() {}

  public static void main(String[] arguments) throws Exception {
    Tensor a = TensorRandom.seeded(1).normal(DType.FLOAT64, 48, 48);
    Tensor floats = a.astype(DType.FLOAT32);
    Tensor halves = a.astype(DType.FLOAT16);
    Tensor image = floats.reshape(1, 1, 48, 48);
    byte[] archive = archive(a);
    List<Callable<?>> ops =
        List.of(
            () -> Linalg.svd(a),
            () -> Linalg.eigh(a),
            () -> Linalg.lstsq(a, a),
            () -> floats.matmul(halves.matrixTranspose()),
            () -> Nn.conv2d(image, image, null, Conv.defaults()),
            () -> Nn.attention(image, image, image),
            () -> Nn.layerNorm(halves, null, null, 1e-5),
            () -> halves.matrixTranspose().pow(halves).erf(),
            () -> halves.var(0),
            () -> halves.matrixTranspose().copy(),
            () -> a.flatten().uniqueAll(),
            () -> Tensor.einsum("ij,jk,kl->li", a, a, a),
            () -> a.toString(),
            () -> Npz.read(new ByteArrayInputStream(archive)));
    for (Callable<?> op : ops) {
      // First with room, since a class whose initialiser overflows is lost for good.
      op.call();
      atTheBottom(op);
    }
    System.out.println("survived " + ops.size());
  }

  private static byte[] archive(Tensor tensor) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Npz.writeCompressed(bytes, Map.of("a", tensor));
    return bytes.toByteArray();
  }

  @SuppressWarnings("InfiniteRecursion") // The overflow is the point.
  private static Object atTheBottom(Callable<?> op) throws Exception {
    try {
      return atTheBottom(op);
    } catch (StackOverflowError e) {
      return op.call();
    }
  }
}
