package dev.tenon.platforms;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Takes files out of a native jar. */
record NativeJar(Path path) {
  static final String LIBRARY = ".*\\.(so|dll|dylib)";
  static final String HEADER = "META-INF/include/tenon\\.h";

  byte[] read(String pattern) throws IOException {
    try (ZipFile jar = new ZipFile(path.toFile())) {
      return jar.getInputStream(find(jar, pattern)).readAllBytes();
    }
  }

  Path extract(String pattern, Path folder) throws IOException {
    try (ZipFile jar = new ZipFile(path.toFile())) {
      Path name = Path.of(find(jar, pattern).getName()).getFileName();
      return Files.write(folder.resolve(name), read(pattern));
    }
  }

  private ZipEntry find(ZipFile jar, String pattern) {
    return jar.stream()
        .filter(entry -> entry.getName().matches(pattern))
        .findFirst()
        .orElseThrow(() -> new AssertionError(path + " has nothing like " + pattern));
  }
}
