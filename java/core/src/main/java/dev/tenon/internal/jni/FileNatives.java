package dev.tenon.internal.jni;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The native methods of {@code files.rs}. An origin is an {@code Origin} and a destination a {@code
 * Destination}. An {@code IOException} gives the cause without the file's name. In JSON, metadata
 * is an array of pairs.
 */
public final class FileNatives extends Natives {
  private FileNatives() {}

  /** Reads one array. */
  public static native long readNpy(Object origin) throws IOException;

  /** Reads all tensors, or only the one named, and leaves their names with the origin. */
  public static native long[] readNpz(Object origin, @Nullable String only) throws IOException;

  /** Reads all tensors, or only the one named, and leaves their names with the origin. */
  public static native long[] readSafetensors(Object origin, @Nullable String only)
      throws IOException;

  /** Returns the metadata of a safetensors file, as JSON. */
  public static native String readMetadata(Object origin) throws IOException;

  /** Returns what a file of any of the formats holds, as JSON. */
  public static native String list(Object origin) throws IOException;

  /** Writes one array. */
  public static native void writeNpy(Object destination, long tensor) throws IOException;

  /** Writes tensors. The names and the metadata are JSON. */
  public static native void writeSafetensors(
      Object destination, String names, long[] tensors, String metadata) throws IOException;
}
