package dev.tenon.gpu;

import static dev.tenon.DType.UINT8;
import static dev.tenon.gpu.DeviceTest.assertWorks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.tenon.Device;
import dev.tenon.Scope;
import dev.tenon.Tenon;
import dev.tenon.Tensor;
import dev.tenon.TensorMemoryException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

final class MemoryTest {
  private static final long MIB = 1 << 20;

  private static Tensor onGpu(long bytes) {
    try (Tensor host = Tensor.zeros(UINT8, bytes)) {
      return host.to(Device.cuda(0));
    }
  }

  /** The tenth allocation from the driver would fail. */
  @OnDouble("fail=cuMemAlloc:999@10")
  void freedBlocksAreReusedWithoutTheDriver() {
    Device gpu = Device.cuda(0);
    Tensor x = Tensor.arange(100).to(gpu);
    try (Scope scope = Scope.open()) {
      Tensor total = x;
      for (int step = 0; step < 300; step++) {
        total = total.add(x);
        scope.retainOnly(total);
      }
      assertThat(total.getLong(99)).isEqualTo(301 * 99);
    }
    x.close();
    assertThat(Tenon.memory(gpu).bytesHeld()).isZero();
    assertThat(Tenon.memory(gpu).bytesPooled()).isPositive();
  }

  /** Any copy from the host would fail. */
  @OnDouble("fail=cuMemcpyHtoDAsync:999")
  void tensorsAreCreatedOnTheGpuItself() {
    Device gpu = Device.cuda(0);
    Scope.run(
        () -> {
          Tensor ones = Tensor.ones(gpu, UINT8, 4, 4);
          Tensor sum =
              ones.add(Tensor.eye(gpu, UINT8, 4, 4, 0)).add(Tensor.arange(gpu, UINT8, 0, 4, 1));
          assertThat(sum.device()).isEqualTo(gpu);
          assertThat(sum.sum().longValue()).isEqualTo(16 + 4 + 24);
          assertThrows(Error.class, () -> onGpu(1));
        });
  }

  @OnDouble("memory=32")
  void aFullGpuSaysSoAndStaysUsable() {
    try (Tensor held = onGpu(20 * MIB)) {
      TensorMemoryException full = assertThrows(TensorMemoryException.class, held::copy);
      assertThat(full).hasMessageContaining("cuda:0");
      assertThat(List.of(full.bytesWanted(), full.bytesHeld(), full.bytesAllowed()))
          .containsExactly(20 * MIB, 20 * MIB, 32 * MIB);
    }
    assertWorks(Device.cuda(0));
  }

  @OnDouble("memory=32 others=30")
  void soDoesOneThatAnotherProcessHasFilled() {
    assertThat(assertThrows(TensorMemoryException.class, () -> onGpu(3 * MIB)).bytesHeld())
        .isZero();
    assertWorks(Device.cuda(0));
  }

  @OnDouble("memory=32")
  void thePoolAndForgottenTensorsMakeRoom() {
    onGpu(15 * MIB).close();
    for (int size = 20; size < 30; size++) {
      assertThat(onGpu(size * MIB).getLong(-1)).isZero();
    }
  }

  @OnDouble(value = "memory=256 others=100 spill=on", counted = true)
  void thePoolGivesWayWhereTheDriverWouldNeverRefuse() throws IOException {
    Cost.skipWork();
    LongConsumer use = size -> Tensor.zeros(Device.cuda(0), UINT8, size * MIB).close();
    assertThat(Logged.during(() -> LongStream.of(20, 40, 80, 130).forEach(use))).isEmpty();
    assertThat(Cost.total("peakBytes")).isBetween(130 * MIB, 156 * MIB);
    assertThat(Logged.during(() -> LongStream.of(200, 210).forEach(use)))
        .singleElement()
        .asString()
        .contains("likely lie in the computer's memory");
  }

  @OnDouble(value = "memory=8192", counted = true)
  void aSmallTensorKeepsNoHugeSegment() throws IOException {
    Cost.skipWork();
    Tensor.zeros(Device.cuda(0), UINT8, 5000 * MIB).close();
    try (Tensor small = Tensor.zeros(Device.cuda(0), UINT8, 17 * MIB);
        Tensor huge = Tensor.zeros(Device.cuda(0), UINT8, 5120 * MIB)) {
      assertThat(Tenon.memory(Device.cuda(0)).bytesHeld()).isEqualTo(small.size() + huge.size());
    }
  }

  @OnDouble("memory=64 module=32")
  void andWhereAModuleNeedsRoom() {
    onGpu(40 * MIB).close();
    assertThat(Tenon.memory(Device.cuda(0)).bytesPooled()).isGreaterThanOrEqualTo(40 * MIB);
    assertWorks(Device.cuda(0));
  }

  @OnDouble(value = "memory=8192", counted = true)
  void aLargeGpuIsCollectedForLessOften() throws IOException {
    Cost.skipWork();
    LongSupplier forget = () -> Tensor.zeros(Device.cuda(0), UINT8, 100 * MIB).size();
    assertThat(LongStream.generate(forget).limit(20).sum())
        .isEqualTo(Tenon.memory(Device.cuda(0)).bytesHeld());
    assertThat(LongStream.generate(forget).limit(20).sum())
        .isGreaterThan(Tenon.memory(Device.cuda(0)).bytesHeld() - 1000 * MIB);
  }

  @OnDouble(settings = "tenon.memory.max=8m")
  void theLimitHoldsOnEachDevice() {
    assertThat(Tenon.memory(Device.cuda(0)).bytesAllowed()).isEqualTo(8 * MIB);
  }

  /** Nothing waits until the end, so staging memory that was reused too early would show. */
  private static void assertUploadsArrive() {
    List<Tensor> uploaded = new ArrayList<>();
    for (long size : new long[] {3, 400_000, 1, 300_000, 1_200_000, 200_000, 524_288, 5}) {
      uploaded.add(Tensor.arange(size).add(size).to(Device.cuda(0)));
    }
    for (Tensor x : uploaded) {
      assertThat(x.to(Device.cpu()).arrayEqual(Tensor.arange(x.size()).add(x.size()))).isTrue();
    }
  }

  @OnDouble
  void queuedUploadsKeepTheirBytes() {
    assertUploadsArrive();
  }

  @OnDouble("fail=cuMemHostAlloc:2")
  void copiesWorkWithoutPinnedMemory() {
    assertUploadsArrive();
  }

  @Tag("full")
  @OnDouble("memory=8192")
  void offsetsBeyond32BitsAreReached() {
    Tensor row = Tensor.arange(UINT8, 1, 4, 1).to(Device.cuda(0));
    Tensor part = onGpu((1 << 27) + 64);
    List<Tensor> parts = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      parts.add(part);
    }
    parts.add(row);
    parts.add(part.slice(0, 0, 1021));
    Tensor all = Tensor.concat(parts, 0);
    // The second row of this view is the planted one, at 2^31 + 1024.
    Tensor far = all.reshape(2, -1).slice(1, (1 << 30), (1 << 30) + 3);
    assertThat(all.size()).isGreaterThan(1L << 31);
    assertThat(far.add(far).toLongArray()).containsExactly(0, 0, 0, 2, 4, 6);
    assertThat(far.sum(0).toLongArray()).containsExactly(1, 2, 3);
    Tensor index = Tensor.of(new long[] {(1L << 31) + 1025}).to(Device.cuda(0));
    assertThat(all.take(index).toLongArray()).containsExactly(2);
  }
}
