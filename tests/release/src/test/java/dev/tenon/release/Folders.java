package dev.tenon.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

final class Folders {
  private Folders() {}

  static List<Path> filesIn(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.filter(Files::isRegularFile).toList();
    }
  }

  static List<String> namesIn(Path folder) throws IOException {
    return filesIn(folder).stream().map(file -> file.getFileName().toString()).toList();
  }

  /** Edits a file, which must hold the text to be replaced. */
  static void replace(Path file, String from, String to) throws IOException {
    String text = Files.readString(file);
    assertThat(text).contains(from);
    Files.writeString(file, text.replace(from, to));
  }

  /** Copies a folder, without the output of any build that has run in it. */
  static Path copy(Path from, Path to) throws IOException {
    for (Path file : filesIn(from)) {
      Path name = from.relativize(file);
      if (!List.of("build", "target", ".gradle", ".cpcache").contains(name.getName(0).toString())) {
        Files.createDirectories(to.resolve(name).getParent());
        Files.copy(file, to.resolve(name));
      }
    }
    return to;
  }
}
