package dev.tenon.internal.jni;

/** The native methods of {@code files.rs}. */
public final class FileNatives extends Natives {
  private FileNatives() {}
}
