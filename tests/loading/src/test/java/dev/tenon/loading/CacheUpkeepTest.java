package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Report;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Pruning, and the {@code cache} command. */
@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CacheUpkeepTest extends Scenario {
  @Test
  void oldEntriesArePrunedButNotRecentOnesNorOtherPeoplesFiles() throws IOException {
    Path current = load(jvm());
    Path old = fileLastUsed("0.0.1-linux-x86_64-0123456789abcdef-1-01234567", 31);
    Path recent = fileLastUsed("0.0.2-linux-x86_64-0123456789abcdef-1-01234567", 29);
    Path foreign = fileLastUsed("holiday-photos", 400);
    age(current.getParent(), 2);

    load(jvm());
    assertThat(old.getParent()).doesNotExist();
    assertThat(filesIn(cache)).containsExactlyInAnyOrder(current, recent, foreign);
    assertThat(Files.getLastModifiedTime(current.getParent()).toInstant())
        .isAfter(Instant.now().minus(Duration.ofDays(1)));

    tenon("cache", "clear").run().expectSuccess();
    assertThat(filesIn(cache)).containsExactly(foreign);
  }

  @Test
  @DisabledOnOs(value = OS.MAC, disabledReason = "only codesign can change a signed library")
  void anEntryInUseOutlivesPruningAndClearing() throws IOException {
    Path release = Jar.merge(application()).asAnotherRelease().write(folder.resolve("old.jar"));
    Path used;
    try (Running server =
        new Running(jvm().classPath(release).args(SCRIPT, "add", "path", "wait"))) {
      assertThat(server.nextLine()).isEqualTo("ok");
      used = Path.of(server.nextLine());
      age(used.getParent(), 400);

      load(jvm());
      assertThat(tenon("cache", "clear").run().expectSuccess().out()).contains("in use", "removed");
      assertThat(filesIn(cache)).containsExactly(used);
    }
    load(jvm());
    assertThat(used).doesNotExist();
  }

  @Test
  void extractedResourcesInUseOutliveClearing() throws IOException {
    try (Running user = new Running(script(jvm(), "resources", "dev/tenon/Report.class", "wait"))) {
      Path extracted = Path.of(user.nextLine());
      tenon("cache", "clear").run().expectSuccess();
      assertThat(extracted.resolve("Report.class")).exists();
    }
  }

  @Test
  void theCommandListsAndClears() throws IOException {
    assertThat(tenon("cache").run().expectSuccess().out()).contains("nothing");
    assertThat(cache).as("listing makes no folder").doesNotExist();
    Path library = load(jvm());
    Path kernels = Path.of(lines(script(jvm(), "folder", "kernels")).get(0));
    Files.createFile(kernels.resolve("compiled"));

    assertThat(tenon("cache", "list").run().expectSuccess().out())
        .contains(cache.toString(), library.getParent().getFileName().toString(), "kernels");
    Report listing = Report.fromJson(tenon("cache", "--json").run().expectSuccess().out());
    assertThat(listing.toJson()).contains("\"bytes\":" + Files.size(library), "\"inUse\":false");

    tenon("cache", "clear").run().expectSuccess();
    assertThat(cache).isEmptyDirectory();
  }

  @Test
  void aLibraryExtractedAheadOfTimeLoadsWithNoJarAndNoCache() {
    Path image = folder.resolve("image/lib");
    Path library = image.resolve(LIBRARY);
    assertThat(lines(tenon("cache", "extract", image))).containsExactly(library.toString());
    assertThat(library).hasSameBinaryContentAs(Packaged.library());

    var withoutNativeJar = application().subList(0, 2);
    assertThat(load(jvm().property("tenon.library.path", image), withoutNativeJar))
        .isEqualTo(library);
    assertThat(load(jvm().env("TENON_LIBRARY_PATH", library), withoutNativeJar)).isEqualTo(library);
    assertThat(cache).doesNotExist();
  }

  @Test
  void extractingOntoAFileFailsAndKeepsTheFile() throws IOException {
    Path file = Files.writeString(folder.resolve("notes"), "mine");
    Report report =
        Report.fromJson(tenon("cache", "extract", file, "--json").run().expectStatus(1).out());
    assertThat(report.find("CACHE_UNUSABLE").orElseThrow().summary()).contains(file.toString());
    assertThat(file).hasContent("mine");
  }

  private Path fileLastUsed(String entry, int daysAgo) throws IOException {
    Path file = Files.createFile(Files.createDirectory(cache.resolve(entry)).resolve(LIBRARY));
    age(file.getParent(), daysAgo);
    return file;
  }

  private static void age(Path path, int days) throws IOException {
    Files.setLastModifiedTime(path, FileTime.from(Instant.now().minus(Duration.ofDays(days))));
  }
}
