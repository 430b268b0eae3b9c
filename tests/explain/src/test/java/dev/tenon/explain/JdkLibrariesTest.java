package dev.tenon.explain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Report;
import dev.tenon.Tenon;
import dev.tenon.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class JdkLibrariesTest {
  @Test
  void noLibraryThatLoadsWithAllSymbolsBoundHasAnError() throws IOException {
    List<Path> libraries;
    try (Stream<Path> files = Files.walk(Path.of(System.getProperty("java.home"), "lib"))) {
      libraries = files.filter(file -> file.toString().endsWith(".so")).toList();
    }
    assertThat(libraries).hasSizeGreaterThan(15);
    for (Path library : libraries) {
      Report report = Tenon.explain(library);
      if (report.hasErrors()) {
        List<String> lines = Explain.load(Child.java().env("LD_BIND_NOW", 1), library);
        assertThat(lines).as("%s", report).doesNotContain("loaded");
      }
    }
  }
}
