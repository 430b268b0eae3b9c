package dev.tenon.internal.doctor;

import dev.tenon.Finding;
import dev.tenon.Report;
import dev.tenon.internal.Json;
import dev.tenon.internal.Log;
import dev.tenon.internal.jni.ResolveNatives;
import dev.tenon.internal.load.NativeLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Carries out {@code Cuda.preload}. */
public final class Preloader {
  private Preloader() {}

  /** Loads components by name. */
  public static List<Path> named(List<String> components, @Nullable String versions) {
    for (String component : components) {
      if (component == null) {
        throw new IllegalArgumentException("preload: a component is null");
      }
    }
    if (components.isEmpty()) {
      throw new IllegalArgumentException("preload: name at least one component");
    }
    Map<String, @Nullable Object> order = new HashMap<>();
    order.put("components", components);
    order.put("versions", versions);
    return load(Json.write(order));
  }

  /** Loads what a native library needs. */
  public static List<Path> neededBy(Path library) {
    return load(Json.write(Map.of("file", library.toAbsolutePath())));
  }

  private static List<Path> load(String order) {
    NativeLoader.ensureLoaded();
    List<String> components =
        Json.strings(Json.parse(ResolveNatives.componentsFor(order)), "components");
    String settings = Json.write(CudaSettings.with(RedistributableJars.extract(components)));
    String answer = ResolveNatives.preload(settings, order);
    for (Finding warning : Report.fromJson(answer).findings()) {
      Log.warn(warning.toString());
    }
    List<Path> files = new ArrayList<>();
    Object loaded = Json.object(Json.parse(answer), "a report").get("loaded");
    for (String file : Json.strings(loaded, "loaded")) {
      files.add(Path.of(file));
    }
    return List.copyOf(files);
  }
}
