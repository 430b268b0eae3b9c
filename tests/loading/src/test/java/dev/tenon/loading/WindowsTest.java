package dev.tenon.loading;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A Windows JVM, under Wine. */
@Tag("full")
@EnabledOnOs(OS.LINUX)
@Timeout(value = 1200, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WindowsTest extends Scenario {
  private final List<Path> application = application(Packaged.nativeJar("windows-x86_64"));

  private Child windows() {
    return Tools.windowsJava().property("tenon.cache.dir", cache);
  }

  @Test
  void theCacheIsUnderLocalAppDataAndHeals() throws IOException {
    assertThat(loadWithLocalAppData(Tools.windowsPath(home)))
        .startsWith(Tools.windowsPath(home) + "\\tenon\\cache\\");

    Path library = filesIn(home).get(0);
    byte[] content = Files.readAllBytes(library);
    Files.write(library, Arrays.copyOf(content, 5000));
    loadWithLocalAppData(Tools.windowsPath(home));
    assertThat(filesIn(home)).containsExactly(library);
    assertThat(library).hasBinaryContent(content);
  }

  @Test
  void oddCharactersMayStandInEveryPath() throws IOException {
    Path odd = folder.resolve("a b 100%20 c++ #1");
    cache = odd.resolve("cache");
    Path jar = Jar.merge(application).write(odd.resolve("app.jar"));
    assertThat(load(windows(), List.of(jar)).toString()).startsWith(Tools.windowsPath(cache));
  }

  /** Java 21 passes a library's path to Windows in the system's code page, here 1252. */
  @Test
  void aProfileWithNonAsciiLettersLoadsInsideOrOutsideTheCodePage() {
    String profiles = Tools.windowsPath(home) + "\\";
    try {
      assertThat(loadWithLocalAppData(profiles + "J\u00fcrgen"))
          .startsWith(profiles + "J\u00fcrgen");
      assertThat(loadWithLocalAppData(profiles + "\u65e5\u672c"))
          .startsWith(Tools.windowsPath(temporary));
    } finally {
      // This JVM's own locale may be unable to name those folders.
      Child.command("rm", "-r", home).run().expectSuccess();
    }
  }

  private String loadWithLocalAppData(String value) {
    Child jvm = Tools.windowsJava().env("LC_ALL", "C.UTF-8").classPath(application);
    List<String> lines =
        lines(jvm.args(InProfile.class.getName(), URLEncoder.encode(value, UTF_8), temporary));
    assertThat(lines.get(0)).isEqualTo("ok");
    return lines.get(1);
  }

  @Test
  void aFolderThatEveryoneCanWriteToIsRefused() throws IOException {
    Files.setPosixFilePermissions(
        Files.createDirectory(cache), PosixFilePermissions.fromString("rwxrwxrwx"));
    failure(windows(), application)
        .assertFirstLine("CACHE_UNUSABLE")
        .contains("other users can write to", "Everyone");
  }

  @Test
  void redeploysPassOneSpareNameAlong() throws IOException {
    Child server = windows();
    server.classPath(Packaged.programs()).args(Server.class.getName(), "redeploy", 10);
    assertThat(lines(server.args(server.pathList(application)))).hasSize(2);
    assertThat(filesIn(cache))
        .map(file -> file.getFileName().toString())
        .containsExactlyInAnyOrder("tenon.dll", ".spare");
  }

  @Test
  void clearingSparesALibraryInUse() throws IOException {
    Child clear =
        windows().classPath(application).args("dev.tenon.internal.cli.Main", "cache", "clear");
    try (Running user = new Running(windows().classPath(application).args(SCRIPT, "add", "wait"))) {
      assertThat(user.nextLine()).isEqualTo("ok");
      assertThat(clear.run().expectSuccess().out()).contains("in use");
      assertThat(filesIn(cache)).hasSize(1);
      user.resume();
    }
  }
}
