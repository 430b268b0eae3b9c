package dev.tenon.internal.jni;

/** The native methods of {@code gpu.rs}. A failure of the driver is a {@code NativeLoadError}. */
public final class GpuNatives extends Natives {
  private GpuNatives() {}

  /** Starts the driver, and returns how many GPUs it has. */
  public static native int count(String settings);

  /** Makes a GPU usable. May be called again. */
  public static native void open(int ordinal, String settings);
}
