package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.noise;
import static dev.tenon.formats.Fixtures.several;
import static dev.tenon.formats.Fixtures.small;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.singletonMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.tenon.DType;
import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import dev.tenon.TensorMemoryException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipInputStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What npz and safetensors add: names, order and metadata. */
class NamedTensorsTest {
  @TempDir Path folder;

  @Test
  void theOrderOfTheMapIsKept() throws IOException {
    Path file = folder.resolve("x");
    Npz.write(file, several());
    assertThat(exactly(Npz.read(file))).isEqualTo(exactly(several()));
    Safetensors.write(file, several());
    assertThat(exactly(Safetensors.read(file))).isEqualTo(exactly(several()));
  }

  @Test
  void aFileMayHoldNoTensors() throws IOException {
    Path file = folder.resolve("x");
    Npz.write(file, Map.of());
    assertThat(Npz.read(file)).isEmpty();
    Safetensors.write(file, Map.of());
    assertThat(Safetensors.read(file)).isEmpty();
    assertThat(Safetensors.readMetadata(file)).isEmpty();
  }

  @Test
  void safetensorsHoldsEachOfItsDtypesAligned() throws IOException {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    for (DType dtype : DType.values()) {
      tensors.put(dtype.name(), noise(dtype, 3));
    }
    Path file = folder.resolve("x");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Safetensors.write(file, tensors))
        .withMessageContaining("no dtype for complex128, which \"COMPLEX128\" holds");
    tensors.remove("COMPLEX128");
    Safetensors.write(file, tensors);
    assertThat(exactly(Safetensors.read(file))).isEqualTo(exactly(tensors));

    byte[] bytes = Files.readAllBytes(file);
    int length = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt();
    JsonObject header =
        JsonParser.parseString(new String(bytes, 8, length, UTF_8)).getAsJsonObject();
    for (DType dtype : tensors.values().stream().map(Tensor::dtype).toList()) {
      int start =
          header.getAsJsonObject(dtype.name()).getAsJsonArray("data_offsets").get(0).getAsInt();
      assertThat((8 + length + start) % dtype.byteSize()).as(dtype.name()).isZero();
    }
  }

  @Test
  void metadataKeepsItsOrderAndItsCharacters() throws IOException {
    Map<String, String> metadata = new LinkedHashMap<>();
    metadata.put("z", "\0 \" \\ \n 🙂");
    metadata.put("a", "");
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Safetensors.write(out, Map.of("\0🙂", small()), metadata);
    assertThat(Safetensors.readMetadata(new ByteArrayInputStream(out.toByteArray())))
        .containsExactlyEntriesOf(metadata);
    assertThat(Safetensors.read(new ByteArrayInputStream(out.toByteArray())))
        .containsOnlyKeys("\0🙂");
  }

  /** Reading the hole, or making room for it, would not end. */
  @Test
  @EnabledOnOs(OS.LINUX)
  void oneTensorIsReadWithoutTheRest() throws IOException {
    long hole = 1L << 40;
    String header =
        """
        {"huge":{"dtype":"U8","shape":[%1$d],"data_offsets":[0,%1$d]},
         "last":{"dtype":"I8","shape":[2],"data_offsets":[%1$d,%2$d]}}\
        """
            .formatted(hole, hole + 2);
    Path file = folder.resolve("sparse");
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      out.writeLong(Long.reverseBytes(header.length()));
      out.writeBytes(header);
      out.seek(out.getFilePointer() + hole);
      out.write(new byte[] {4, -2});
    }
    assertThat(Safetensors.read(file, "last").toLongArray()).containsExactly(4, -2);
    assertThatThrownBy(() -> Safetensors.read(file)).isInstanceOf(TensorMemoryException.class);
  }

  @Test
  void eachTensorCanBeReadByNameFromAStreamOrAZip() throws IOException {
    try (FileSystem zip =
        FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", "true"))) {
      Path file = zip.getPath("x");
      Safetensors.write(file, several());
      for (Map.Entry<String, Tensor> entry : several().entrySet()) {
        InputStream in = new ByteArrayInputStream(Files.readAllBytes(file));
        String name = entry.getKey();
        assertThat(
                List.of(exactly(Safetensors.read(in, name)), exactly(Safetensors.read(file, name))))
            .containsOnly(exactly(entry.getValue()));
      }
    }
  }

  @Test
  void aWrongNameIsAnsweredWithTheRightOnes() throws IOException {
    Path file = folder.resolve("x");
    String message =
        file + ": no tensor is named \"bias\"; it holds \"mask\", \"weight\", \"empty\", \"größe\"";
    Npz.write(file, several());
    assertThatIOException().isThrownBy(() -> Npz.read(file, "bias")).withMessage(message);
    Safetensors.write(file, several());
    assertThatIOException().isThrownBy(() -> Safetensors.read(file, "bias")).withMessage(message);
  }

  @Test
  void whatCouldNotBeReadBackIsNotWritten() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Tensor x = small();
    Map<String, ThrowingCallable> calls =
        Map.of(
            "reserves the name", () -> Safetensors.write(out, Map.of("__metadata__", x)),
            "surrogate", () -> Safetensors.write(out, Map.of("\ud800", x)),
            "value for k is null", () -> Safetensors.write(out, Map.of(), singletonMap("k", null)),
            "a name is null", () -> Npz.write(out, singletonMap(null, x)),
            "the tensor a is null", () -> Npz.write(out, singletonMap("a", null)),
            "for the name a.npy too", () -> Npz.write(out, Map.of("a", x, "a.npy", x)),
            "would lose the name", () -> Npz.write(out, Map.of("a\0b", x)),
            "limit of 65531 bytes", () -> Npz.write(out, Map.of("é".repeat(32766), x)));
    calls.forEach(
        (cause, call) ->
            assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(cause));
    assertThat(out.size()).isZero();
  }

  @Test
  void javasOwnZipStreamReadsAStoredNpz() throws IOException {
    try (ZipInputStream zip =
        new ZipInputStream(new ByteArrayInputStream(Format.NPZ.bytes(small())))) {
      assertThat(zip.getNextEntry().getName()).isEqualTo("x.npy");
      assertThat(exactly(Npy.read(zip))).isEqualTo(exactly(small()));
    }
  }
}
