package dev.tenon.internal.load;

import dev.tenon.internal.BuildInfo;
import dev.tenon.internal.FindingBuilder;
import dev.tenon.internal.Settings;
import dev.tenon.internal.jni.Natives;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads Tenon's native library. */
public final class NativeLoader {
  private static volatile boolean loaded;

  private NativeLoader() {}

  /** Loads the library unless it is loaded. After a failure, the next call tries again. */
  public static void ensureLoaded() {
    if (!loaded) {
      load();
    }
  }

  private static synchronized void load() {
    if (loaded) {
      return;
    }
    String name = System.mapLibraryName("tenon");
    String explicit = Settings.get("tenon.library.path");
    try {
      Path file = explicit == null ? extract(name) : Path.of(explicit).toAbsolutePath();
      System.load((Files.isDirectory(file) ? file.resolve(name) : file).toString());
    } catch (IOException | UnsatisfiedLinkError e) {
      throw FindingBuilder.error("UNKNOWN", "Tenon's library did not load: " + e).toError(e);
    }
    if (!BuildInfo.BUILD_ID.equals(Natives.buildId())) {
      throw FindingBuilder.error("BUILD_MISMATCH", "Tenon's library is from another build")
          .toError(null);
    }
    Natives.start();
    loaded = true;
  }

  private static Path extract(String name) throws IOException {
    try (InputStream in =
        NativeLoader.class.getResourceAsStream("/dev/tenon/natives/linux_x86_64/" + name)) {
      if (in == null) {
        throw new IOException("no native jar on the class path");
      }
      Path file = Files.createTempDirectory("tenon").resolve(name);
      file.toFile().getParentFile().deleteOnExit();
      file.toFile().deleteOnExit();
      Files.copy(in, file);
      return file;
    }
  }
}
