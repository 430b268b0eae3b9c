package dev.tenon.explain;

import dev.tenon.Cuda;
import dev.tenon.Tenon;
import java.nio.file.Path;

/** Loads a library. Prints {@code loaded}, or the explanation of its failure as JSON. */
public final class Load {
  private Load() {}

  /** Takes the library's path, then {@code preload} to preload CUDA and try a second time. */
  public static void main(String[] arguments) {
    Path library = Path.of(arguments[0]);
    load(library);
    if (arguments.length > 1) {
      Cuda.preload(library);
      load(library);
    }
  }

  private static void load(Path library) {
    try {
      System.load(library.toString());
      System.out.println("loaded");
    } catch (UnsatisfiedLinkError e) {
      System.out.println(Tenon.explain(e).toJson());
    }
  }
}
