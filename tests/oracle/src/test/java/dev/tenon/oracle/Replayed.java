package dev.tenon.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What a replay in a child JVM recorded. Every case in it agreed with the reference. */
record Replayed(List<String> checksums, List<String> covered) {
  /** {@code cases} names one of the oracle's suites. */
  static Replayed in(Child jvm, Path nativeJar, String cases, Path record, String... options)
      throws IOException {
    List<Path> classPath = new ArrayList<>(List.of(Packaged.programs(), nativeJar));
    classPath.addAll(Packaged.paths("libraries"));
    Outcome outcome =
        jvm.classPath(classPath)
            .args(Replay.class.getName(), Packaged.path(cases + "Cases"), "--record", record)
            .args((Object[]) options)
            .run()
            .expectSuccess();
    System.out.print(outcome.out());
    assertThat(outcome.out() + outcome.err()).doesNotContain("in native method", "WARNING: JNI");
    return new Replayed(
        Files.readAllLines(record.resolve("checksums.txt")),
        Files.readAllLines(record.resolve("covered.txt")));
  }
}
