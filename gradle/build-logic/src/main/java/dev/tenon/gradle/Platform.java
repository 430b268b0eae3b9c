package dev.tenon.gradle;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.gradle.api.GradleException;
import org.gradle.api.Project;

/** The platforms that have a native jar. */
public enum Platform {
  LINUX_X86_64("linux-x86_64", "x86_64-unknown-linux-gnu", "libtenon.so"),
  LINUX_AARCH64("linux-aarch64", "aarch64-unknown-linux-gnu", "libtenon.so"),
  LINUX_X86_64_MUSL("linux-x86_64-musl", "x86_64-unknown-linux-musl", "libtenon.so"),
  WINDOWS_X86_64("windows-x86_64", "x86_64-pc-windows-gnu", "tenon.dll"),
  MACOS_AARCH64("macos-aarch64", "aarch64-apple-darwin", "libtenon.dylib"),
  MACOS_X86_64("macos-x86_64", "x86_64-apple-darwin", "libtenon.dylib");

  public final String classifier;
  public final String triple;
  public final String libraryName;

  Platform(String classifier, String triple, String libraryName) {
    this.classifier = classifier;
    this.triple = triple;
    this.libraryName = libraryName;
  }

  /** The name of the jar's module, and of the one package in it. */
  public String moduleName() {
    return "dev.tenon.natives." + classifier.replace('-', '_');
  }

  /** The platforms whose jars are published: all, or with -PhostOnly this host's. */
  public static List<Platform> published(Project project) {
    return hostOnly(project) ? List.of(host()) : List.of(values());
  }

  public static boolean hostOnly(Project project) {
    return project.getProviders().gradleProperty("hostOnly").isPresent();
  }

  /** The platform of the JVM that runs the build. */
  public static Platform host() {
    String name = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String os = name.startsWith("windows") ? "windows" : name.startsWith("mac") ? "macos" : name;
    String arch = System.getProperty("os.arch").replace("amd64", "x86_64");
    String classifier = os + "-" + arch + (os.equals("linux") && runsOnMusl() ? "-musl" : "");
    for (Platform platform : values()) {
      if (platform.classifier.equals(classifier)) {
        return platform;
      }
    }
    throw new GradleException("Tenon has no native jar for " + classifier);
  }

  private static boolean runsOnMusl() {
    try {
      // The launcher names its dynamic loader, whatever else the host has installed.
      Path jvm = Path.of(System.getProperty("java.home"), "bin", "java");
      return new String(Files.readAllBytes(jvm), StandardCharsets.ISO_8859_1).contains("ld-musl");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
