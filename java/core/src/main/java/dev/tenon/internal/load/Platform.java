package dev.tenon.internal.load;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;

/**
 * The kind of library that this JVM can load. That is a fact about the process, not the machine: an
 * x86-64 JVM on Apple silicon needs x86-64 code, and an installed musl says nothing about the JVM.
 */
public final class Platform {
  /** The platforms that have a native jar. */
  public static final List<String> CLASSIFIERS =
      List.of(
          "linux-x86_64",
          "linux-aarch64",
          "linux-x86_64-musl",
          "windows-x86_64",
          "macos-aarch64",
          "macos-x86_64");

  final String os;
  final String arch;
  final boolean musl;

  private Platform(String os, String arch, boolean musl) {
    this.os = os;
    this.arch = arch;
    this.musl = musl;
  }

  /** Returns the running JVM's platform. */
  public static Platform current() {
    String os = System.getProperty("os.name", "");
    boolean android = System.getProperty("java.vendor", "").contains("Android");
    return of(
        android ? "Android" : os,
        System.getProperty("os.arch", ""),
        os.equals("Linux") ? mappedFiles() : "");
  }

  /**
   * Decides from {@code os.name}, {@code os.arch} and text that names the process's C library, such
   * as its memory map.
   */
  public static Platform of(String osName, String osArch, String mappedFiles) {
    String os = osName.toLowerCase(Locale.ROOT).replace(" ", "");
    if (os.startsWith("windows")) {
      os = "windows";
    } else if (os.startsWith("mac") || os.equals("darwin")) {
      os = "macos";
    }
    String arch = osArch.toLowerCase(Locale.ROOT);
    if (arch.equals("amd64") || arch.equals("x64")) {
      arch = "x86_64";
    } else if (arch.equals("arm64")) {
      arch = "aarch64";
    }
    return new Platform(os, arch, os.equals("linux") && runsOnMusl(mappedFiles));
  }

  /** Returns the platform of one of the {@link #CLASSIFIERS}. */
  public static Platform named(String classifier) {
    String[] parts = classifier.split("-", -1);
    return new Platform(parts[0], parts[1], parts.length > 2);
  }

  /**
   * A real glibc wins, since one that was grafted onto Alpine drags musl in as a dependency. The
   * libc.so.6 of gcompat is a link, so it is mapped under another name.
   */
  private static boolean runsOnMusl(String mappedFiles) {
    boolean glibc = mappedFiles.contains("/libc.so.6") || mappedFiles.contains("/libc-2.");
    return !glibc && (mappedFiles.contains("/ld-musl-") || mappedFiles.contains("/libc.so"));
  }

  private static String mappedFiles() {
    String maps = readStart("/proc/self/maps", Integer.MAX_VALUE);
    // Without /proc, the launcher's first page names its dynamic linker.
    return maps.isEmpty() ? readStart(System.getProperty("java.home") + "/bin/java", 4096) : maps;
  }

  /** Reads up to {@code limit} bytes of a system file; one that can't be read is empty. */
  static String readStart(String file, int limit) {
    try (InputStream in = new FileInputStream(file)) {
      return new String(in.readNBytes(limit), StandardCharsets.ISO_8859_1);
    } catch (IOException absent) {
      return "";
    }
  }

  /** Returns the Maven classifier, such as {@code linux-x86_64}, supported or not. */
  public String classifier() {
    return os + "-" + arch + (musl ? "-musl" : "");
  }

  /** Returns the name of Tenon's library on this platform. */
  public String libraryName() {
    if (os.equals("windows")) {
      return "tenon.dll";
    }
    return os.equals("macos") ? "libtenon.dylib" : "libtenon.so";
  }

  /** The last part of the package, and of the module name, of this platform's native jar. */
  String packageName() {
    return classifier().replace('-', '_');
  }

  boolean isSupported() {
    return CLASSIFIERS.contains(classifier());
  }
}
