package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.noise;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.Gson;
import dev.tenon.DType;
import dev.tenon.Safetensors;
import dev.tenon.Scope;
import dev.tenon.Tenon;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A checkpoint of several safetensors files, read by its index. */
class ShardsTest {
  private static final String NAME = "model.safetensors.index.json";
  private static final String INDEX =
      """
      {
        "metadata": {"total_size": 44, "by": "me"},
        "weight_map": {"z": "one.safetensors", "größe": "two.safetensors", "a": "one.safetensors"}
      }
      """;

  @TempDir Path root;
  private Path folder;
  private Path index;
  private final Map<String, Tensor> tensors = new LinkedHashMap<>();

  @BeforeEach
  void writeACheckpoint() throws IOException {
    tensors.put("z", noise(DType.BFLOAT16, 2, 3));
    tensors.put("größe", noise(DType.INT64, 2));
    tensors.put("a", noise(DType.FLOAT32, 4));
    folder = Files.createDirectory(root.resolve("model"));
    index = writeTo(folder);
  }

  private Path writeTo(Path place) throws IOException {
    Safetensors.write(
        place.resolve("one.safetensors"), Map.of("a", tensors.get("a"), "z", tensors.get("z")));
    Safetensors.write(place.resolve("two.safetensors"), Map.of("größe", tensors.get("größe")));
    return Files.writeString(place.resolve(NAME), INDEX);
  }

  private void assertWhole(Path file) throws IOException {
    assertThat(exactly(Safetensors.read(file))).isEqualTo(exactly(tensors));
    assertThat(Safetensors.read(file).keySet()).containsExactly("z", "größe", "a");
  }

  @Test
  void safetensorsThatAreNamedAsJsonAreNoIndex() throws IOException {
    Safetensors.write(root.resolve("weights.json"), tensors);
    assertThat(exactly(Safetensors.read(root.resolve("weights.json")))).isEqualTo(exactly(tensors));
  }

  @Test
  void allTensorsComeInTheOrderOfTheIndex() throws IOException {
    assertWhole(index);
    try (FileSystem zip =
        FileSystems.newFileSystem(root.resolve("a.zip"), Map.of("create", "true"))) {
      assertWhole(writeTo(zip.getPath("")));
    }
  }

  @Test
  void oneTensorNeedsOnlyItsShard() throws IOException {
    Files.delete(folder.resolve("one.safetensors"));
    assertThat(exactly(Safetensors.read(index, "größe"))).isEqualTo(exactly(tensors.get("größe")));
    assertThatIOException()
        .isThrownBy(() -> Safetensors.read(index, "b"))
        .withMessageStartingWith(index + ": no tensor is named \"b\"; it lists \"z\", ");
  }

  @Test
  void theMetadataIsThatOfTheIndex() throws IOException {
    assertThat(Safetensors.readMetadata(index))
        .containsExactly(Map.entry("total_size", "44"), Map.entry("by", "me"));
    Files.writeString(index, "{\"weight_map\": {}, \"metadata\": null}");
    assertThat(Safetensors.readMetadata(index)).isEmpty();
    assertThat(Safetensors.read(index)).isEmpty();
  }

  @Test
  void theIndexDecidesWhatIsReadAndFromWhere() throws IOException {
    Tensor stale = Tensor.arange(7);
    Safetensors.write(
        folder.resolve("two.safetensors"),
        Map.of("größe", tensors.get("größe"), "a", stale, "unlisted", stale));
    assertWhole(index);
  }

  @Test
  void anIndexMayBeSavedAsWindowsDoesAndNameSubfolders() throws IOException {
    Path below = Files.createDirectory(folder.resolve("part 2"));
    Files.move(folder.resolve("two.safetensors"), below.resolve("two.safetensors"));
    String text = INDEX.replace("two.", "./part 2/two.").replace("\n", "\r\n");
    assertWhole(Files.writeString(folder.resolve("INDEX.JSON"), "\uFEFF" + text));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void theFilesMayBeLinksAsInTheCacheOfHuggingFace() throws IOException {
    Path blobs = Files.createDirectory(root.resolve("blobs"));
    for (String name : List.of(NAME, "one.safetensors", "two.safetensors")) {
      Path blob = Files.move(folder.resolve(name), blobs.resolve("blob" + name.hashCode()));
      Files.createSymbolicLink(folder.resolve(name), blob);
    }
    assertWhole(index);
  }

  @Test
  void aMissingShardIsFoundBeforeAnyIsRead() throws IOException {
    Files.writeString(folder.resolve("one.safetensors"), "damaged");
    Files.delete(folder.resolve("two.safetensors"));
    assertThatThrownBy(() -> Safetensors.read(index))
        .isInstanceOf(NoSuchFileException.class)
        .hasMessageStartingWith(
            folder.resolve("two.safetensors") + ": no such file, though " + index);
  }

  @Test
  void aFaultInAShardNamesItAndLeavesNothingOpen() throws IOException {
    Path second = folder.resolve("two.safetensors");
    Tensor x = tensors.get("a");
    Safetensors.write(folder.resolve("one.safetensors"), Map.of("z", x, "a", x, "unlisted", x));
    Safetensors.write(second, Map.of("other", x));
    Scope.run(
        () -> {
          long before = Tenon.memory().liveTensors();
          assertThatIOException()
              .isThrownBy(() -> Safetensors.read(index))
              .withMessageStartingWith(index + ": it puts \"gr")
              .withMessageEndingWith(" in " + second + ", which has no such tensor");
          Files.writeString(second, "version https://git-lfs.github.com/spec/v1\n");
          assertThatIOException()
              .isThrownBy(() -> Safetensors.read(index))
              .withMessageStartingWith(
                  second + ": not a safetensors file: it is a Git LFS pointer");
          assertThat(Tenon.memory().liveTensors()).isLessThanOrEqualTo(before);
        });
  }

  @Test
  void aShardOutsideTheFolderIsRefused() throws IOException {
    Path outside = Files.copy(folder.resolve("one.safetensors"), root.resolve("one.safetensors"));
    List<Object> shards =
        List.of(
            "../one.safetensors",
            "below/../../one.safetensors",
            "..\\one.safetensors",
            outside.toString(),
            "C:one.safetensors",
            "..",
            "",
            "a\0b",
            7,
            List.of("one.safetensors"));
    for (Object shard : shards) {
      Files.writeString(index, new Gson().toJson(Map.of("weight_map", Map.of("a", shard))));
      assertThatIOException()
          .as("%s", shard)
          .isThrownBy(() -> Safetensors.read(index))
          .withMessageStartingWith(index + ": the shard of \"a\" is ")
          .withMessageContaining(", but must be ");
    }
  }

  @Test
  void anIndexIsNoShard() throws IOException {
    Files.writeString(index, "{\"weight_map\": {\"a\": \"" + NAME + "\"}}");
    assertThatIOException()
        .isThrownBy(() -> Safetensors.read(index))
        .withMessageStartingWith(index + ": not a safetensors file");
  }

  @Test
  void aBadIndexIsNamedWithItsFault() throws IOException {
    Map<String, String> faults =
        Map.of(
            "",
            "it is empty",
            "<!DOCTYPE html><title>Sign in</title>",
            "it begins \"<!DOCTYPE html>",
            INDEX.substring(0, 70),
            "not JSON: expected",
            "[]",
            "must be a JSON object",
            "{\"model_type\": \"llama\"}",
            "it has no weight_map",
            "{\"weight_map\": [\"a\"]}",
            "weight_map must be a JSON object",
            "{\"weight_map\": {}, \"metadata\": 1}",
            "metadata must be a JSON object");
    for (Map.Entry<String, String> fault : faults.entrySet()) {
      Files.writeString(index, fault.getKey());
      assertThatIOException()
          .isThrownBy(() -> Safetensors.read(index))
          .withMessageStartingWith(index + ": ")
          .withMessageContaining(fault.getValue());
    }
    Files.writeString(index, INDEX, UTF_16);
    assertThatIOException()
        .isThrownBy(() -> Safetensors.read(index))
        .withMessageContaining("not UTF-8");
    Files.delete(index);
    assertThatThrownBy(() -> Safetensors.read(index)).isInstanceOf(NoSuchFileException.class);
  }
}
