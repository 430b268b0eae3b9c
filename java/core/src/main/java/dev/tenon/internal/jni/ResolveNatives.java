package dev.tenon.internal.jni;

/** The native methods of {@code resolve.rs}. */
public final class ResolveNatives extends Natives {
  private ResolveNatives() {}
}
