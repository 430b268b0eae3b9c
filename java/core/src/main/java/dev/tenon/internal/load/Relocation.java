package dev.tenon.internal.load;

import dev.tenon.internal.jni.Natives;
import java.util.List;

/** Where a shading tool has put Tenon's classes. The library finds them by the same rule. */
final class Relocation {
  private static final String LOADER_PACKAGE = ".internal.load.";

  private Relocation() {}

  /** Spelled in pieces, since shading tools rewrite a string that looks like the package. */
  static String originalPackage() {
    return String.join(".", "dev", "tenon");
  }

  /** Returns the package of Tenon's API, provided that the packages below it moved along. */
  static String rootPackage() {
    String loader = NativeLoader.class.getName();
    String root = loader.substring(0, Math.max(0, loader.lastIndexOf(LOADER_PACKAGE)));
    if (!Natives.class.getName().equals(root + ".internal.jni.Natives")) {
      throw PackagingFindings.relocated(loader, Natives.class.getName());
    }
    return root;
  }

  /** Returns the folders under which Tenon's resources may lie. */
  static List<String> resourceRoots() {
    String moved = rootPackage().replace('.', '/');
    String original = originalPackage().replace('.', '/');
    return moved.equals(original) ? List.of(original) : List.of(moved, original);
  }
}
