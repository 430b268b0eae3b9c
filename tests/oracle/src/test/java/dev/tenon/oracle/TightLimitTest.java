package dev.tenon.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Attention;
import dev.tenon.DType;
import dev.tenon.Grad;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The working space of an op must not decide whether it fits. */
class TightLimitTest {
  @Test
  void poolThreadsAndBatchesNeedNoMoreThanTheResult() throws URISyntaxException {
    Path classes = Path.of(Work.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Child jvm =
        Child.java()
            .property("tenon.memory.max", "30m")
            .property("tenon.threads", 2)
            .classPath(Packaged.coreJar(), Packaged.nativeJar(), classes)
            .args(Work.class.getName());
    assertThat(jvm.run().expectSuccess().out()).isEqualTo("500000\n256.0\n8192.0\n");
  }

  static final class Work {
    private Work() {}

    public static void main(String[] args) {
      // Forgotten results fill the limit, and a pool thread can't prompt their collection.
      Tensor x = TensorRandom.seeded(1).uniform(DType.FLOAT32, 2, 500_000);
      long size = 0;
      for (int i = 0; i < 100; i++) {
        size = x.sort().size(1);
      }
      System.out.println(size);

      // A copy of the left matrix for each of the batch would take 150 MB.
      Tensor left = Tensor.ones(DType.FLOAT32, 256, 256).matrixTranspose();
      Tensor product = left.matmul(Tensor.ones(DType.FLOAT32, 600, 256, 8));
      System.out.println(product.min().doubleValue());
      product.close();

      // The scores of this would take 256 MB.
      Tensor tokens = Tensor.ones(DType.FLOAT32, 8192, 32);
      Attention causal = Attention.defaults().causal();
      Tensor slope = Grad.grad(v -> Nn.attention(tokens, tokens, v, causal).sum(), tokens);
      System.out.println(Math.rint(slope.sum(0).mean().doubleValue()));
    }
  }
}
