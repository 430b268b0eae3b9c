package dev.tenon.internal.load;

/** The finding codes that the loader gives. */
final class LoadCodes {
  static final String NATIVE_JAR_MISSING = "NATIVE_JAR_MISSING";
  static final String PLATFORM_UNSUPPORTED = "PLATFORM_UNSUPPORTED";
  static final String BUILD_MISMATCH = "BUILD_MISMATCH";
  static final String CACHE_UNUSABLE = "CACHE_UNUSABLE";
  static final String NATIVE_ACCESS_DENIED = "NATIVE_ACCESS_DENIED";
  static final String CLASSES_RELOCATED = "CLASSES_RELOCATED";
  static final String LIBRARY_NOT_FOUND = "LIBRARY_NOT_FOUND";
  static final String FILE_DAMAGED = "FILE_DAMAGED";
  static final String WRONG_PLATFORM = "WRONG_PLATFORM";
  static final String WRONG_LIBC = "WRONG_LIBC";
  static final String GLIBC_TOO_OLD = "GLIBC_TOO_OLD";
  static final String NOEXEC_MOUNT = "NOEXEC_MOUNT";
  static final String BLOCKED_BY_POLICY = "BLOCKED_BY_POLICY";
  static final String UNKNOWN = "UNKNOWN";

  private LoadCodes() {}
}
