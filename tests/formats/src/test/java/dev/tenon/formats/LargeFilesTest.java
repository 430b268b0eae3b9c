package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.noise;
import static dev.tenon.formats.Fixtures.peer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.tenon.DType;
import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sizes at which 32 bits run out. */
@Tag("full")
class LargeFilesTest {
  private static final int ROW = 1 << 20;

  @TempDir Path folder;

  @Test
  void moreElementsThanAnIntCounts() throws IOException {
    Path file = folder.resolve("x.npy");
    // Rows of an odd length, so that a piece in the wrong place shows.
    Tensor row = noise(DType.INT8, 1, ROW + 1);
    Npy.write(file, row.broadcastTo(2049, ROW + 1));
    try (Tensor read = Npy.read(file)) {
      assertThat(read.size()).isGreaterThan(1L << 31);
      for (long i : new long[] {0, 1023, 1024, 2047, 2048}) {
        assertThat(Scope.call(() -> read.slice(0, i, i + 1).arrayEqual(row)))
            .as("row %d", i)
            .isTrue();
      }
    }
  }

  @Test
  void anArchiveBeyondFourGibibytes() throws IOException {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    tensors.put("large", noise(DType.INT64, ROW / 8).broadcastTo(4097, ROW / 8));
    tensors.put("last", Tensor.of(new int[] {4, 2}));
    Path file = folder.resolve("x.npz");
    Npz.write(file, tensors);
    assertThat(Npz.read(file, "last").toIntArray()).containsExactly(4, 2);
    assertThat(peer("large", file)).isEqualTo((4097L * ROW + 128) + " [4, 2]\n");
  }

  @Test
  void moreMembersThanAShortCounts() throws IOException {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    for (int i = 0; i < 66_000; i++) {
      tensors.put("t" + i, Tensor.scalar(i));
    }
    Path file = folder.resolve("x.npz");
    Npz.write(file, tensors);
    assertThat(exactly(Npz.read(file))).isEqualTo(exactly(tensors));
  }

  @Test
  void aGibibyteOfZerosIsABombUnlessTenonWroteIt() throws IOException {
    Tensor zeros = Tensor.zeros(DType.INT64, ROW / 8).broadcastTo(1025, ROW / 8);
    Path file = folder.resolve("x.npz");
    Npz.writeCompressed(file, Map.of("x", zeros));
    try (Tensor read = Npz.read(file, "x")) {
      assertThat(read.shape()).isEqualTo(zeros.shape());
    }

    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
      zip.putNextEntry(new ZipEntry("x.npy"));
      Npy.write(zip, zeros);
    }
    assertThatIOException()
        .isThrownBy(() -> Npz.read(file))
        .withMessageStartingWith(file + ": it may be a zip bomb");
    try (ZipFile trusted = new ZipFile(file.toFile());
        Tensor read = Npy.read(trusted.getInputStream(trusted.getEntry("x.npy")))) {
      assertThat(read.shape()).isEqualTo(zeros.shape());
    }
  }
}
