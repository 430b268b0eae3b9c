package dev.tenon.internal.files;

import dev.tenon.internal.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Safetensors metadata as it crosses to the library: an array of pairs, which keeps its order. */
public final class Metadata {
  private Metadata() {}

  /** Returns the JSON for the library. */
  public static String toJson(Map<String, String> metadata) {
    List<List<String>> pairs = new ArrayList<>();
    metadata.forEach((key, value) -> pairs.add(List.of(key, value)));
    return Json.write(pairs);
  }

  /** Reads the library's JSON, once parsed. */
  public static Map<String, String> fromJson(@Nullable Object pairs) {
    Map<String, String> metadata = new LinkedHashMap<>();
    for (Object item : Json.array(pairs, "the metadata")) {
      List<String> pair = Json.strings(item, "an entry");
      metadata.put(pair.get(0), pair.get(1));
    }
    return metadata;
  }
}
