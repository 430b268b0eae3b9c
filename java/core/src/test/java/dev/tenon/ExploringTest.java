package dev.tenon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The first things that one types in JShell, and how their results print. */
class ExploringTest {
  private final Tensor x = Tensor.of(new double[][] {{2, 1}, {1, 3}});

  @Test
  void numbersListsAndShapesMakeTensors() {
    assertThat(Tensor.of(1.0, 2, 3)).hasToString("tensor([1., 2., 3.], dtype=float64)");
    assertThat(Tensor.of(1, 2)).hasToString("tensor([1, 2], dtype=int64)");
    assertThat(Tensor.of(1f, 2)).hasToString("tensor([1., 2.], dtype=float32)");
    assertThat(Tensor.of(new Float[] {1f})).hasToString("tensor([1.], dtype=float32)");
    assertThat(Tensor.fromNested(List.of(List.of(1, 2.5))))
        .hasToString("tensor([[1. , 2.5]], dtype=float64)");
    assertThat(Tensor.fromNested(List.of(new int[] {1}))).hasToString("tensor([[1]], dtype=int32)");
    assertThat(Tensor.fromNested(List.of(true))).hasToString("tensor([ true], dtype=bool)");
    assertThat(Tensor.fromNested(List.of())).hasToString("tensor([], dtype=float64)");
    assertThat(Tensor.zeros(1, 2)).hasToString("tensor([[0., 0.]], dtype=float64)");
    assertThat(Tensor.ones(2)).hasToString("tensor([1., 1.], dtype=float64)");
    assertThat(Tensor.eye(2).toDoubleArray()).containsExactly(1, 0, 0, 1);
    assertThat(TensorRandom.seeded(1).normal(2, 1))
        .hasToString(TensorRandom.seeded(1).normal(DType.FLOAT64, 2, 1).toString());
    assertThat(TensorRandom.seeded(1).uniform(2))
        .hasToString(TensorRandom.seeded(1).uniform(DType.FLOAT64, 2).toString());
  }

  @Test
  void numbersIndex() {
    Tensor table = Tensor.arange(6).reshape(2, 3);
    assertThat(table.get(-1).toIntArray()).containsExactly(3, 4, 5);
    assertThat(table.get(0, 2).longValue()).isEqualTo(2);
    assertThat(table.get().shape()).containsExactly(2, 3);
  }

  @Test
  void aLoopGoesOverTheRows() {
    List<Double> sums = new ArrayList<>();
    for (Tensor row : x) {
      sums.add(row.sum().doubleValue());
    }
    assertThat(sums).containsExactly(3.0, 4.0);
    assertThatThrownBy(Tensor.zeros(0, 2).iterator()::next)
        .isInstanceOf(NoSuchElementException.class);
    assertThatIllegalArgumentException()
        .isThrownBy(x.sum()::iterator)
        .withMessageContaining("no axes");
  }

  @Test
  void aRowBelongsToTheScopeThatTakesIt() {
    Iterator<Tensor> rows = x.iterator();
    assertThat(Scope.call(rows::hasNext)).isTrue();
    assertThat(rows.next().isClosed()).isFalse();
    Scope.run(() -> assertThat(Scope.call(() -> List.of(x.sum())).get(0).isClosed()).isFalse());
  }

  @Test
  void aFailedAssertionShowsATensorAsItPrints() {
    assertThatThrownBy(() -> assertThat(Tensor.scalar(1)).isSameAs(x))
        .hasMessageContaining("tensor(1, dtype=int32)");
  }

  @Test
  void aStringNamesAFile(@TempDir Path folder) throws IOException {
    String file = folder.resolve("x").toString();
    Npy.write(file, x);
    assertThat(Npy.read(file).arrayEqual(x)).isTrue();
    Npz.write(file, Map.of("a", x));
    assertThat(Npz.read(file)).containsOnlyKeys("a");
    Safetensors.write(file, Map.of("b", x));
    assertThat(Safetensors.read(file)).containsOnlyKeys("b");
  }

  @Test
  void resultsPrintTheirPartsByName() throws ReflectiveOperationException {
    assertThat(x.topK(1))
        .hasToString(
            String.join(
                "\n",
                "TopK",
                "  values: tensor([[2.],",
                "                  [3.]], dtype=float64)",
                "  indices: tensor([[0],",
                "                   [1]], dtype=int64)"));
    List<Object> results =
        List.of(
            Linalg.svd(x),
            Linalg.eigh(x),
            Linalg.eig(x),
            Linalg.qr(x),
            Linalg.slogdet(x),
            x.uniqueAll(),
            x.histogram(),
            Grad.valueAndGrad((Tensor at) -> at.sum(), x),
            Grad.valueAndGradWithAux((Tensor at) -> Grad.withAux(at.sum(), "more"), x));
    for (Object result : results) {
      for (Method part : result.getClass().getDeclaredMethods()) {
        if (part.getParameterCount() == 0 && !part.getName().matches("toString|close|members")) {
          assertThat(result.toString())
              .containsIgnoringWhitespaces(part.getName() + ":" + part.invoke(result));
        }
      }
    }
  }

  @Test
  void printOptionsHoldForOneCallOrForAll() {
    PrintOptions brief = PrintOptions.defaults().precision(2);
    Tensor third = Tensor.of(1.0 / 3);
    assertThat(third.toString(brief)).isEqualTo("tensor([0.33], dtype=float64)");
    assertThat(Tensor.eye(40).toString(brief.threshold(1600).width(200)))
        .hasLineCount(40)
        .doesNotContain("...");
    try {
      Tenon.setPrintOptions(brief);
      assertThat(third).hasToString("tensor([0.33], dtype=float64)");
    } finally {
      Tenon.setPrintOptions(PrintOptions.defaults());
    }
    assertThat(third).hasToString("tensor([0.33333333], dtype=float64)");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> brief.precision(101))
        .withMessage("precision: must be at most 100, not 101");
  }
}
