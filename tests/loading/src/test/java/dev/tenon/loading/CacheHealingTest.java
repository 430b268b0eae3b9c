package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CacheHealingTest extends Scenario {
  @Test
  void theNextRunReusesTheFileAndWritesNothing() throws IOException {
    Path library = load(jvm());
    BasicFileAttributes first = Files.readAttributes(library, BasicFileAttributes.class);
    FileTime folderTime = Files.getLastModifiedTime(library.getParent());

    assertThat(load(jvm())).isEqualTo(library).hasSameBinaryContentAs(Packaged.library());
    BasicFileAttributes second = Files.readAttributes(library, BasicFileAttributes.class);
    assertThat(second.fileKey()).isEqualTo(first.fileKey());
    assertThat(second.lastModifiedTime()).isEqualTo(first.lastModifiedTime());
    assertThat(Files.getLastModifiedTime(library.getParent())).isEqualTo(folderTime);
  }

  @Test
  void sixteenJvmsOnAnEmptyCacheLeaveOneCopy() throws IOException {
    List<Running> jvms = new ArrayList<>();
    try {
      for (int i = 0; i < 16; i++) {
        jvms.add(new Running(script(jvm(), "wait", "add")));
      }
      for (Running jvm : jvms) {
        assertThat(jvm.nextLine()).isEqualTo("waiting");
      }
      for (Running jvm : jvms) {
        jvm.resume();
      }
      for (Running jvm : jvms) {
        assertThat(jvm.nextLine()).isEqualTo("ok");
      }
    } finally {
      jvms.forEach(Running::close);
    }
    assertThat(filesIn(cache)).hasSize(1);
    assertThat(filesIn(cache).get(0)).hasSameBinaryContentAs(Packaged.library());
  }

  /** The library comes through a pipe, so that the test decides how far the extraction gets. */
  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aStalledExtractionBlocksNobodyAndAKilledOneIsTidiedAway() throws Exception {
    byte[] library = Files.readAllBytes(Packaged.library());
    Path exploded = Jar.of(Packaged.nativeJar()).explode(folder.resolve("exploded"));
    Path pipe = filesIn(exploded).stream().filter(p -> p.endsWith(LIBRARY)).findAny().orElseThrow();
    Files.delete(pipe);
    Child.command("mkfifo", pipe).run().expectSuccess();
    Files.createDirectory(cache);
    Child.command("chmod", "700", cache).run().expectSuccess();

    Path partial;
    Path whole;
    try (Running victim = new Running(jvm().classPath(application(exploded)).args(SCRIPT, "add"))) {
      Files.write(pipe, library);
      while (filesIn(cache).isEmpty()) {
        Thread.sleep(10);
      }
      partial = filesIn(cache).get(0);
      try (OutputStream out = Files.newOutputStream(pipe)) {
        out.write(library, 0, library.length / 2);
        whole = load(jvm());
        assertThat(Files.size(partial)).as("a living writer's file").isPositive();
        victim.kill();
      }
    }
    assertThat(filesIn(cache)).containsExactlyInAnyOrder(partial, whole);

    Files.delete(whole);
    assertThat(load(jvm())).hasSameBinaryContentAs(Packaged.library());
    assertThat(filesIn(cache)).containsExactly(whole);
  }

  @Test
  void aTruncatedFileIsReplaced() throws IOException {
    Path library = load(jvm());
    byte[] content = Files.readAllBytes(library);
    for (int length : new int[] {content.length / 2, 0}) {
      Files.write(library, Arrays.copyOf(content, length));
      assertThat(load(jvm())).isEqualTo(library).hasBinaryContent(content);
    }
  }

  @Test
  void aFileChangedWithItsSizeAndTimeKeptIsReplaced() throws IOException {
    Path library = load(jvm());
    FileTime time = Files.getLastModifiedTime(library);
    byte[] content = Files.readAllBytes(library);
    content[content.length / 2] ^= 1;
    Files.setLastModifiedTime(Files.write(library, content), time);

    assertThat(load(jvm())).isEqualTo(library).hasSameBinaryContentAs(Packaged.library());
  }

  @Test
  void aFolderInTheFilesPlaceAndAFileInTheFoldersPlaceAreReplaced() throws IOException {
    Path library = load(jvm());
    Files.delete(library);
    Files.createDirectories(library.resolve("inner"));
    assertThat(load(jvm())).isEqualTo(library).isRegularFile();

    Files.delete(library);
    Files.delete(library.getParent());
    Files.createFile(library.getParent());
    assertThat(load(jvm())).isEqualTo(library).isRegularFile();
  }

  @Test
  @DisabledOnOs(value = OS.MAC, disabledReason = "only codesign can change a signed library")
  void aLibrarySignedAgainInsideItsJarGetsAnEntryOfItsOwn() throws IOException {
    Path signed =
        Jar.of(Packaged.nativeJar())
            .edit(LIBRARY, library -> Arrays.copyOf(library, library.length + 9000))
            .write(folder.resolve("signed.jar"));

    Path original = load(jvm());
    assertThat(load(jvm(), application(signed))).hasSize(Files.size(original) + 9000);
    assertThat(original).hasSameBinaryContentAs(Packaged.library());
  }

  @Test
  void anInterruptedThreadLoadsAndStaysInterrupted() {
    assertThat(lines(script(jvm(), "interrupt", "add", "interrupted")))
        .containsExactly("ok", "true");
  }

  @Test
  void otherResourcesShareOneCheckedFolderNamedByTheirContent() throws IOException {
    Jar jar = Jar.merge(application()).put("x/liba.so.1", new byte[] {1});
    Path first = extractResources(jar.put("y/libb.so.2", new byte[] {2}));
    assertThat(first.resolve("liba.so.1")).hasBinaryContent(new byte[] {1});

    Files.write(first.resolve("libb.so.2"), new byte[] {7});
    assertThat(extractResources(jar)).isEqualTo(first);
    assertThat(first.resolve("libb.so.2")).hasBinaryContent(new byte[] {2});
    assertThat(extractResources(jar.put("y/libb.so.2", new byte[] {3}))).isNotEqualTo(first);
  }

  private Path extractResources(Jar jar) throws IOException {
    Child jvm = jvm().classPath(jar.write(folder.resolve("resources.jar")));
    return Path.of(lines(jvm.args(SCRIPT, "resources", "x/liba.so.1,y/libb.so.2")).get(0));
  }
}
