package dev.tenon.internal.load;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Loads a cached library under a fresh name, since the JVM allows a name to one class loader only.
 * A hard link shares the library that is already mapped, and so its threads and memory.
 */
final class Alias {
  /** Windows can rename a loaded file but not delete it, so one name there is passed along. */
  private static final String SPARE = ".spare";

  private Alias() {}

  static void load(Payload payload, Path file) throws IOException {
    Path alias = Extractor.temporaryBeside(file);
    Path spare = file.resolveSibling(SPARE);
    try {
      if (rename(spare, alias) && !CacheEntry.isIntact(payload, alias)) {
        Pruner.discard(alias);
        alias = Extractor.temporaryBeside(file);
      }
      if (!Files.exists(alias)) {
        linkOrCopy(file, alias);
      }
      NativeLoader.systemLoad(alias);
    } finally {
      Pruner.discard(alias);
      rename(alias, spare);
    }
  }

  private static void linkOrCopy(Path file, Path alias) throws IOException {
    try {
      Files.createLink(alias, file);
    } catch (IOException | UnsupportedOperationException noHardLinks) {
      Files.copy(file, alias);
    }
  }

  private static boolean rename(Path from, Path to) {
    try {
      Files.move(from, to);
      return true;
    } catch (IOException absentOrTaken) {
      return false;
    }
  }
}
