package dev.tenon.internal.jni;

/** The native methods of {@code explain.rs}. */
public final class ExplainNatives extends Natives {
  private ExplainNatives() {}
}
