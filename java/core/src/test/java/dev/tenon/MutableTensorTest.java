package dev.tenon;

import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.FLOAT64;
import static dev.tenon.DType.INT32;
import static dev.tenon.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Costs, threads and lifetimes. The oracle holds the values to NumPy's. */
class MutableTensorTest {
  @Test
  void appendsCopyNothingForOpenSnapshots() {
    Scope.run(
        () -> {
          long before = Await.settledMemory().bytesHeld();
          MutableTensor cache = Tensor.zeros(INT32, 3, 0, 64).mutableCopy();
          List<Tensor> snapshots = new ArrayList<>();
          for (int i = 0; i < 2048; i++) {
            try (Tensor row = Tensor.full(INT32, new long[] {3, 64}, i)) {
              cache.append(row, 1);
            }
            snapshots.add(cache.snapshot());
          }
          // The buffers of all doublings, and no other.
          assertThat(Tenon.memory().bytesHeld() - before)
              .isLessThanOrEqualTo(2L * 2048 * 3 * 64 * 4);
          assertThat(snapshots.get(1500).max().longValue()).isEqualTo(1500);
        });
  }

  @Test
  void aChangeCopiesOnceForASnapshotAndNeverForWhatWasRead() {
    Scope.run(
        () -> {
          MutableTensor m = Tensor.zeros(INT8, 1000, 1000).mutableCopy();
          Tensor one = Tensor.scalar(1);
          long before = Await.settledMemory().bytesHeld();
          Tensor row = m.get(Index.at(0));
          m.set(one, Index.at(0));
          assertThat(Tenon.memory().bytesHeld() - before).isEqualTo(1000);

          Tensor snapshot = m.snapshot();
          m.set(one, Index.at(1));
          m.set(one, Index.at(2));
          assertThat(Tenon.memory().bytesHeld() - before).isEqualTo(1_001_000);
          assertThat(List.of(row, snapshot, m.snapshot()).stream().map(x -> x.sum().longValue()))
              .containsExactly(0L, 1000L, 3000L);
        });
  }

  @Test
  void manySmallChangesOfALargeTensorCostWhatTheyChange() {
    // With a copy for each, this would write 10 TB.
    try (MutableTensor m =
        Scope.call(() -> Tensor.zeros(DType.FLOAT16, 5000, 10_000).mutableCopy())) {
      Tensor one = Tensor.scalar(1);
      for (int i = 0; i < 50_000; i++) {
        Index twice = Index.of(Tensor.of(new int[] {i % 5000, i % 5000}));
        m.scatterAdd(one, twice, twice);
        m.set(one, Index.range(0, 2).step(1), Index.at(-1));
      }
      assertThat(m.getLong(4999, 4999)).isEqualTo(20);
    }
  }

  @Test
  void threadsSeeWholeChangesAndLoseNone() {
    MutableTensor log = Tensor.zeros(INT32, 0, 300).mutableCopy();
    MutableTensor totals = Tensor.zeros(INT32, 3000).mutableCopy();
    IntStream.range(0, 4)
        .mapToObj(
            thread ->
                CompletableFuture.runAsync(
                    () ->
                        IntStream.range(0, 300).forEach(i -> Scope.run(() -> race(log, totals, i))),
                    task -> new Thread(task).start()))
        .collect(Collectors.toList())
        .forEach(CompletableFuture::join);
    assertThat(log.snapshot().sum().longValue()).isEqualTo(4L * 300 * (299 * 150));
    assertThat(totals.getLong(-1)).isEqualTo(1200);
  }

  private static void race(MutableTensor log, MutableTensor totals, int value) {
    log.append(Tensor.full(INT32, new long[] {300}, value), 0);
    totals.scatterAdd(Tensor.scalar(1));
    for (Tensor seen : List.of(log.snapshot(), totals.snapshot())) {
      assertThat(seen.max(-1).arrayEqual(seen.min(-1))).isTrue();
    }
  }

  @Test
  void withinGradItIsAConstantOrIsRefused() {
    MutableTensor m = Tensor.full(FLOAT64, new long[] {1}, 3).mutableCopy();
    Tensor at = Tensor.ones(FLOAT64, 1);
    Function<Tensor, Tensor> changing =
        x -> {
          Tensor product = Scope.call(() -> x.multiply(m.snapshot()));
          m.set(x.stopGradient());
          return product;
        };
    assertThat(Grad.grad(changing, at).doubleValue()).isEqualTo(3);

    for (Consumer<Tensor> use :
        List.<Consumer<Tensor>>of(
            m::set, m::scatterAdd, x -> m.append(x, 0), Tensor::mutableCopy)) {
      assertThatIllegalArgumentException()
          .isThrownBy(
              () ->
                  Grad.grad(
                      x -> {
                        use.accept(x);
                        return x;
                      },
                      at))
          .withMessageContaining("a MutableTensor has no gradient");
    }
    assertThatIllegalStateException()
        .isThrownBy(() -> Grad.grad(Grad.checkpoint(changing), at))
        .withMessageContaining("the function of a checkpoint can't use a MutableTensor");
  }

  @Test
  void itIsFreedAsATensorIsAndItsSnapshotsStay() {
    List<MutableTensor> escaped = new ArrayList<>();
    Tensor snapshot =
        Scope.call(
            () -> {
              escaped.add(Tensor.ones(FLOAT32, 2).mutableCopy());
              assertThat(escaped.get(0)).hasToString("MutableTensor(float32[2], cpu)");
              return escaped.get(0).snapshot();
            });
    assertThat(snapshot.toFloatArray()).containsExactly(1, 1);
    assertThatIllegalStateException()
        .isThrownBy(escaped.get(0)::snapshot)
        .withMessage("snapshot: the mutable tensor is closed: its scope freed it");
  }

  @Test
  void rowsSurviveGrowingToManyPages() {
    Scope.run(
        () -> {
          Tensor rows = Tensor.arange(3000 * 1000).reshape(3000, 1000);
          MutableTensor m = rows.slice(0, 0, 0).mutableCopy();
          rows.slice(0, 0, 1000).unstack(0).forEach(row -> m.append(row, 0));
          Tensor early = m.snapshot();
          rows.slice(0, 1000, 3000).unstack(0).forEach(row -> m.append(row, 0));
          assertThat(m.snapshot().arrayEqual(rows)).isTrue();
          assertThat(early.arrayEqual(rows.slice(0, 0, 1000))).isTrue();
        });
  }

  @Test
  void aNewBufferLeavesTheRoomOfACutBehind() {
    long before = Await.settledMemory().bytesHeld();
    try (MutableTensor m = Scope.call(() -> Tensor.zeros(INT8, 100_000, 1).mutableCopy());
        Tensor more = Tensor.ones(INT8, 1, 1000)) {
      m.truncate(0, 1);
      m.append(more, 1);
      assertThat(Tenon.memory().bytesHeld() - before).isLessThan(10_000);
    }
  }

  @Test
  void aMistakeIsNamed() {
    MutableTensor m = Tensor.zeros(INT8, 2, 3).mutableCopy();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> m.append(Tensor.zeros(INT8, 2), 0))
        .withMessage(
            "append(int8[2, 3], int8[2]): the values must have the sizes [3] on the axes other than"
                + " 0");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> m.setLong(new long[2], 200))
        .withMessageContaining("200 is out of range for int8");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> m.set(null, Index.at(0)))
        .withMessage("set: a tensor is null");
  }
}
