package dev.tenon.internal.jni;

import dev.tenon.internal.RuntimeSettings;

/** The native methods of {@code gpu.rs}. A failure of the driver is a {@code NativeLoadError}. */
public final class GpuNatives extends Natives {
  private static final String POOL = "tenon.cuda.pool";
  private static final String TF32 = "tenon.cuda.tf32";

  private GpuNatives() {}

  /** Starts the driver, and returns how many GPUs it has. */
  public static native int count(String settings);

  /** Makes a GPU usable. May be called again. */
  public static void open(int ordinal, String settings) {
    openDevice(
        ordinal, settings, RuntimeSettings.isOn(POOL, true), RuntimeSettings.isOn(TF32, false));
  }

  private static native void openDevice(int ordinal, String settings, boolean pool, boolean tf32);

  /** Checks an open GPU's kernels, and returns a report as JSON. */
  public static native String selftest(int ordinal, boolean withRates);

  /** Returns all that decides what a source compiles to on an open GPU, besides the options. */
  public static native String compilerIdentity(int ordinal, String settings);

  /** Returns a kernel for {@link #loadKernel}. The options are a JSON array of strings. */
  public static native byte[] compile(
      int ordinal, String settings, String source, String name, String options);

  /** Returns a kernel for {@link #loadKernel}. */
  public static native byte[] fromPtx(int ordinal, String ptx, String name);

  /** Returns the kernel's number. The driver trusts the bytes, so they must be undamaged. */
  public static native int loadKernel(int ordinal, byte[] kernel, String name);

  /** Returns the handles of the outputs. {@code CudaLaunch} writes the words. */
  public static native long[] launch(int kernel, long[] inputs, long[] words);
}
