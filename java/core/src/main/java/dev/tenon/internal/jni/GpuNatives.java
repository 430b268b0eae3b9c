package dev.tenon.internal.jni;

/** The native methods of {@code gpu.rs}. */
public final class GpuNatives extends Natives {
  private GpuNatives() {}
}
