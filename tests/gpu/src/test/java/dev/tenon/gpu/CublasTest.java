package dev.tenon.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Index;
import dev.tenon.Nn;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class CublasTest {
  @TempDir Path folder;

  /** Builds the cuBLAS double where children look for a toolkit. */
  static void install(Path folder) throws IOException {
    Doubles.assumeLinux();
    Path toolkit = Files.createDirectories(folder.resolve("toolkit"));
    Path source = Packaged.root().resolve("tests/gpu/src/test/resources/cublas_double.c");
    for (String name : List.of("libcublas.so.12", "libcublasLt.so.12")) {
      Child.command(Tools.program("gcc"), "-shared", "-fPIC", "-Wall", "-Werror", source, "-ldl")
          .args("-Wl,-soname," + name, "-o", toolkit.resolve(name))
          .run()
          .expectSuccess();
    }
  }

  private Child withCublas(String pose, String defect) throws IOException {
    install(folder);
    return Doubles.posing(Child.java(), pose, folder).env("CUBLAS_DOUBLE", defect);
  }

  private String logOfProducts(String defect) throws IOException {
    return logOfProducts(withCublas("gpus=80", defect).env("TENON_CUDA_POOL", "off"));
  }

  private static String logOfProducts(Child child) {
    Outcome outcome =
        child.args("-cp", System.getProperty("java.class.path"), Products.class.getName()).run();
    assertThat(outcome.expectSuccess().err()).doesNotContain("invalid value", "double caught");
    assertThat(outcome.out()).isEqualTo("164 products are the CPU's\n");
    return outcome.err();
  }

  @Test
  void productsOfEveryLayoutGoThroughIt() throws IOException {
    String log = logOfProducts("");
    assertThat(log).doesNotContain("WARNING");
    for (String type : List.of("float ", "double ", "half ", "bfloat ")) {
      assertThat(log).contains(type + "NN", type + "NT", type + "TN", type + "TT");
    }
    // The last product of each dtype has two axes of batches that don't merge.
    assertThat(log).endsWith("cuBLAS double: bfloat TN\n".repeat(2)).doesNotContain("rounded");
  }

  @Test
  void float32IsRoundedOnlyIfTenonIsAsked() throws IOException {
    assertThat(logOfProducts(withCublas("gpus=80", "").env("NVIDIA_TF32_OVERRIDE", "1")))
        .contains("float NN")
        .doesNotContain("rounded");
    assertThat(logOfProducts(withCublas("gpus=80", "").env("TENON_CUDA_TF32", "on")))
        .contains("float NN rounded");
  }

  @Test
  void oneThatIsOlderThanTheGpuIsPassedOver() throws IOException {
    assertThat(logOfProducts(withCublas("gpus=120", "")))
        .contains("has no code for sm_120")
        .doesNotContain("cuBLAS double:");
  }

  @Test
  void thePoolMakesRoomForIt() throws IOException {
    assertThat(logOfProducts(withCublas("gpus=80 memory=64", "hungry").property("crowded", true)))
        .contains("cuBLAS double: refused", "double NN")
        .doesNotContain("WARNING");
  }

  @Test
  void oneThatRoundsOrDoesNotStartIsPassedOver() throws IOException {
    assertThat(logOfProducts("tf32"))
        .contains("will not use", "libcublas.so.12", " in a test")
        .containsOnlyOnce("cuBLAS double:");
    assertThat(logOfProducts("no-handle")).contains("will not use", "cublasCreate returned 1");
  }

  @Test
  void aFailedCallFallsBackToTenonsKernel() throws IOException {
    // Its only two products are those by which it proves itself. It is still asked for the rest.
    String all = logOfProducts("tires");
    assertThat(all).containsOnlyOnce("uses Tenon's own kernel where cuBLAS fails");
    List<String> log = all.lines().filter(line -> line.startsWith("cuBLAS double:")).toList();
    assertThat(log.subList(0, 2))
        .satisfiesExactly(
            line -> assertThat(line).startsWith("cuBLAS double: float "),
            line -> assertThat(line).startsWith("cuBLAS double: double "));
    assertThat(log.subList(2, log.size()))
        .hasSizeGreaterThan(10)
        .containsOnly("cuBLAS double: refused");
  }

  @Test
  @Tag("full")
  void theRealLibraryHasEverySymbolAndItsFailureToStartIsSurvived() throws IOException {
    Path wheel = Tools.provision("wheel", "nvidia-cublas-cu12==12.4.5.8");
    Outcome outcome =
        Doubles.posing(Child.java(), "", folder)
            .env("TENON_CUDA_PATH", wheel)
            .args("-cp", System.getProperty("java.class.path"), Products.class.getName())
            .run();
    // The symbols are all looked up before the first is called, which needs a real driver.
    assertThat(outcome.expectSuccess().err()).contains("libcublas.so.12: cublasCreate returned");
  }

  /** Fails unless products of all sorts of views are the CPU's. */
  static final class Products {
    private static int agreed;

    private Products() {}

    public static void main(String[] args) {
      List<UnaryOperator<Tensor>> views =
          List.of(
              x -> x,
              Tensor::matrixTranspose,
              x -> x.slice(0, 1, 2),
              x -> x.flip(0),
              x -> x.flip(2),
              x -> x.slice(1, 0, 1).broadcastTo(2, 6, 6));
      for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64, DType.FLOAT16, DType.BFLOAT16)) {
        if (Boolean.getBoolean("crowded") && dtype.byteSize() > 2) {
          Tensor.zeros(DType.UINT8, 40 << 20).to(Device.cuda(0)).close();
        }
        Tensor x = Tensor.arange(2 * 7 * 8).remainder(11).astype(dtype).reshape(2, 7, 8);
        UnaryOperator<Tensor> square = t -> t.get(Index.all(), Index.from(1), Index.range(1, 7));
        for (UnaryOperator<Tensor> left : views) {
          for (UnaryOperator<Tensor> right : views) {
            check(x, t -> left.apply(square.apply(t)).matmul(right.apply(square.apply(t))));
          }
        }
        check(
            x, t -> Nn.linear(t, t.get(Index.at(0)), t.get(Index.at(1), Index.all(), Index.at(2))));
        check(x, t -> t.matmul(t.get(Index.at(0), Index.at(3))));
        check(x, t -> t.get(Index.at(0), Index.all(), Index.at(3)).matmul(t));
        check(x, t -> t.slice(2, 0, 1).matmul(t.slice(1, 0, 1)));
        UnaryOperator<Tensor> heads = t -> t.reshape(2, 7, 4, 2).moveaxis(1, 2);
        check(x, t -> heads.apply(t).matmul(heads.apply(t).matrixTranspose()));
      }
      System.out.println(agreed + " products are the CPU's");
    }

    private static void check(Tensor x, UnaryOperator<Tensor> product) {
      Tensor found = product.apply(x.to(Device.cuda(0))).to(Device.cpu());
      assertThat(found.arrayEqual(product.apply(x))).as("%s", found).isTrue();
      agreed++;
    }
  }
}
