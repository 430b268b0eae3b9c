package dev.tenon.loading;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.internal.BuildInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** The files of one or more jars, to be repackaged as other people's builds do. */
final class Jar {
  static final String OTHER_VERSION = BuildInfo.VERSION.replaceAll("[0-9]", "9");

  /** Only the start of a string is sure to be in one piece in optimised code. */
  private static final String BUILD_START = BuildInfo.BUILD_ID.substring(0, 14);

  private static final String OTHER_START = BUILD_START.replaceAll("[0-9]", "9");
  static final String OTHER_BUILD = BuildInfo.BUILD_ID.replace(BUILD_START, OTHER_START);

  private Map<String, byte[]> files = new LinkedHashMap<>();

  static Jar of(Path jar) throws IOException {
    return merge(List.of(jar));
  }

  static Jar merge(List<Path> jars) throws IOException {
    Jar merged = new Jar();
    for (Path jar : jars) {
      try (ZipFile zip = new ZipFile(jar.toFile())) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          if (!entry.isDirectory() && !entry.getName().equals("module-info.class")) {
            merged.files.putIfAbsent(entry.getName(), zip.getInputStream(entry).readAllBytes());
          }
        }
      }
    }
    return merged;
  }

  Jar put(String name, byte[] content) {
    files.put(name, content);
    return this;
  }

  Jar edit(String suffix, UnaryOperator<byte[]> change) {
    assertThat(files.keySet()).anyMatch(name -> name.endsWith(suffix));
    files.replaceAll((name, content) -> name.endsWith(suffix) ? change.apply(content) : content);
    return this;
  }

  Jar remove(String suffix) {
    assertThat(files.keySet().removeIf(name -> name.endsWith(suffix))).isTrue();
    return this;
  }

  Jar rename(UnaryOperator<String> change) {
    Map<String, byte[]> renamed = new LinkedHashMap<>();
    files.forEach((name, content) -> renamed.put(change.apply(name), content));
    files = renamed;
    return this;
  }

  /** Makes another release of Tenon out of this one, by changing its identity wherever it is. */
  Jar asAnotherRelease() {
    files.replaceAll(
        (name, content) -> {
          byte[] rebuilt = asAnotherBuild(content);
          boolean hasVersion = name.endsWith(".class") || name.endsWith(".properties");
          return hasVersion ? replace(rebuilt, BuildInfo.VERSION, OTHER_VERSION) : rebuilt;
        });
    return this;
  }

  static byte[] asAnotherBuild(byte[] content) {
    return replace(content, BUILD_START, OTHER_START);
  }

  static byte[] replace(byte[] content, String old, String replacement) {
    return new String(content, ISO_8859_1).replace(old, replacement).getBytes(ISO_8859_1);
  }

  Path write(Path jar) throws IOException {
    Files.createDirectories(jar.getParent());
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      // Under -Xcheck:jni, a Deflater copies all its input for each 512 bytes that it puts out.
      out.setMethod(ZipOutputStream.STORED);
      for (Map.Entry<String, byte[]> file : files.entrySet()) {
        CRC32 crc = new CRC32();
        crc.update(file.getValue());
        ZipEntry entry = new ZipEntry(file.getKey());
        entry.setSize(file.getValue().length);
        entry.setCrc(crc.getValue());
        out.putNextEntry(entry);
        out.write(file.getValue());
      }
    }
    return jar;
  }

  Path explode(Path folder) throws IOException {
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      Path target = folder.resolve(file.getKey());
      Files.createDirectories(target.getParent());
      Files.write(target, file.getValue());
    }
    return folder;
  }
}
