package dev.tenon;

import dev.tenon.internal.load.NativeLoader;

/** The library as a whole: loading it, and asking how it fares. */
public final class Tenon {
  private Tenon() {}

  /**
   * Loads the native library now. Any call that needs the library does this, so call it only to
   * fail early. After a failure, the next call tries again.
   *
   * @throws NativeLoadError with the cause and its fix, if the library can't be loaded
   */
  public static void load() {
    NativeLoader.ensureLoaded();
  }
}
