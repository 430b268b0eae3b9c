package dev.tenon.models.internal.files;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The names of a model's files, as {@code transformers} and sentence-transformers save them. */
public final class Layout {
  public static final String CONFIG = "config.json";
  public static final String MODULES = "modules.json";
  public static final String PROMPTS = "config_sentence_transformers.json";
  public static final String TOKENIZER = "tokenizer.json";
  public static final String TOKENIZER_CONFIG = "tokenizer_config.json";
  public static final String WEIGHTS = "model.safetensors";
  public static final String SHARD_INDEX = "model.safetensors.index.json";

  /** The file with the length limit. Older models named it after their family. */
  public static final List<String> TEXT_CONFIGS =
      List.of(
          "sentence_bert_config.json",
          "sentence_roberta_config.json",
          "sentence_distilbert_config.json",
          "sentence_xlm-roberta_config.json");

  /** Weights that only Python can read. */
  public static final List<String> PICKLES =
      List.of("pytorch_model.bin", "pytorch_model.bin.index.json");

  private Layout() {}

  /** Returns the files that an index names, which must be fetched before it can be read. */
  public static Set<String> shards(Path index) throws IOException {
    Config map = Config.read(index).object("weight_map");
    Set<String> shards = new TreeSet<>();
    for (String tensor : map.keys()) {
      shards.add(map.relativePath(tensor));
    }
    return shards;
  }

  public static IOException onlyPickles(Object place) {
    return new IOException(
        place
            + ": has no model.safetensors, and Tenon can't read pytorch_model.bin; load the model"
            + " in Python and save it again to convert it");
  }
}
