package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.peer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.gson.Gson;
import dev.tenon.DType;
import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Round trips with real NumPy and the real safetensors package, bit for bit. */
class PythonTest {
  record Array(String dtype, List<Long> shape, String hex) {}

  record Expected(Map<String, Array> tensors, Map<String, String> metadata) {}

  @TempDir static Path folder;
  static Map<String, String> metadata;
  static final Map<String, Tensor> TENSORS = new LinkedHashMap<>();

  @BeforeAll
  static void pythonWrites() throws IOException {
    peer("write", folder);
    Expected expected =
        new Gson().fromJson(Files.readString(folder.resolve("expected.json")), Expected.class);
    metadata = expected.metadata();
    expected.tensors().forEach((name, array) -> TENSORS.put(name, tensor(array)));
  }

  static Tensor tensor(Array array) {
    ByteBuffer bytes = ByteBuffer.wrap(HexFormat.of().parseHex(array.hex()));
    DType dtype = DType.valueOf(array.dtype().toUpperCase(Locale.ROOT));
    long[] shape = array.shape().stream().mapToLong(Long::longValue).toArray();
    return Tensor.of(bytes.order(ByteOrder.LITTLE_ENDIAN), dtype).reshape(shape);
  }

  static List<String> npyNames() {
    return TENSORS.keySet().stream().filter(name -> name.matches("\\w+-\\d")).toList();
  }

  /** safetensors has no complex128. */
  static Map<String, Tensor> narrow() {
    Map<String, Tensor> tensors = new LinkedHashMap<>(TENSORS);
    tensors.values().removeIf(tensor -> tensor.dtype() == DType.COMPLEX128);
    return tensors;
  }

  static InputStream stream(Path file) throws IOException {
    return new ByteArrayInputStream(Files.readAllBytes(file));
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "fortran", "big", "both"})
  void readsNpyOfEachVersionOrderAndByteOrder(String variant) throws IOException {
    assertThat(npyNames()).hasSize(14 * 7);
    for (String name : npyNames()) {
      Path file = folder.resolve(name + "." + variant + ".npy");
      assertThat(List.of(exactly(Npy.read(file)), exactly(Npy.read(stream(file)))))
          .as(name)
          .containsOnly(exactly(TENSORS.get(name)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stored", "deflated", "piped", "zip64"})
  void readsNpz(String kind) throws IOException {
    Path file = folder.resolve(kind + ".npz");
    assertThat(exactly(Npz.read(file))).isEqualTo(exactly(TENSORS));
    assertThat(exactly(Npz.read(stream(file)))).isEqualTo(exactly(TENSORS));
    assertThat(Npz.read(file, "twice.npy").toDoubleArray()).containsExactly(3, 4, 5);
  }

  @Test
  void readsSafetensors() throws IOException {
    Path file = folder.resolve("all.safetensors");
    assertThat(exactly(Safetensors.read(file))).hasSameElementsAs(exactly(narrow()));
    assertThat(exactly(Safetensors.read(stream(file)))).hasSameElementsAs(exactly(narrow()));
    assertThat(Safetensors.readMetadata(file)).isEqualTo(metadata);
  }

  @ParameterizedTest
  @ValueSource(strings = {"pickled", "complex", "structured"})
  void refusesWhatIsNoTensor(String kind) {
    Path file = folder.resolve(kind + ".npy");
    assertThatIOException()
        .isThrownBy(() -> Npy.read(file))
        .withMessageStartingWith(file + ": it holds")
        .withMessageMatching(".*it holds (a )?" + kind + ".*");
  }

  @Test
  void readsAroundAPickledMember() throws IOException {
    Path file = folder.resolve("mixed.npz");
    assertThatIOException()
        .isThrownBy(() -> Npz.read(file))
        .withMessageStartingWith(file + ": tensor \"bad\": it holds pickled");
    assertThat(Npz.read(file, "good").toLongArray()).containsExactly(0, 1, 2);
  }

  @Test
  void pythonReadsWhatTenonWrites() throws IOException {
    Path ours = Files.createDirectory(folder.resolve("tenon"));
    for (String name : npyNames()) {
      try (OutputStream out = Files.newOutputStream(ours.resolve(name + ".npy"))) {
        // A transposed view, which must come out row-major.
        Npy.write(out, Npy.read(folder.resolve(name + ".both.npy")));
      }
    }
    Npz.write(ours.resolve("stored.npz"), TENSORS);
    Npz.writeCompressed(ours.resolve("deflated.npz"), TENSORS);
    Safetensors.write(ours.resolve("all.safetensors"), narrow(), metadata);
    Tensor half = Tensor.of(new float[] {1, -2}).astype(DType.BFLOAT16);
    Safetensors.write(ours.resolve("bfloat16.safetensors"), Map.of("half", half));
    assertThat(peer("check", folder)).isEmpty();
  }
}
