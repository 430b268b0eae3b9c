package dev.tenon.internal.doctor;

import dev.tenon.internal.Json;
import dev.tenon.internal.Settings;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code tenon.cuda.*} settings, in the form that the library reads. */
public final class CudaSettings {
  private CudaSettings() {}

  /** Reads the settings anew, so that a failed attempt can be mended and made again. */
  public static String json() {
    Map<String, @Nullable Object> settings = new LinkedHashMap<>();
    settings.put("path", Settings.get("tenon.cuda.path"));
    settings.put("driver", Settings.get("tenon.cuda.driver"));
    settings.put("version", Settings.get("tenon.cuda.version"));
    return Json.write(settings);
  }
}
