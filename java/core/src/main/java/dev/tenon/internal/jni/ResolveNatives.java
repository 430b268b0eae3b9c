package dev.tenon.internal.jni;

import org.jspecify.annotations.Nullable;

/**
 * The native methods of {@code resolve.rs}. Structured values are JSON; an order has the field
 * {@code file}, or {@code components} and {@code versions}.
 */
public final class ResolveNatives extends Natives {
  private ResolveNatives() {}

  /** Returns the CUDA component that a file of this name is part of, if any. */
  public static native @Nullable String componentOf(String fileName);

  /** Checks an order, and returns every component that meeting it may load. */
  public static native String componentsFor(String order);

  /** Meets an order, and returns a report of warnings whose field {@code loaded} has the files. */
  public static native String preload(String settings, String order);

  /** Returns the name and path of each CUDA library in this process. */
  public static native String loadedLibraries();

  /** Returns the CUDA part of doctor's report. It may end the JVM, so only a probe calls it. */
  public static native String examine(String brief);
}
