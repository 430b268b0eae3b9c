package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.internal.load.Platform;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.pantsbuild.jarjar.Main;
import org.springframework.boot.loader.tools.Library;
import org.springframework.boot.loader.tools.LibraryScope;
import org.springframework.boot.loader.tools.Repackager;

/** The shapes that applications are shipped in, and the places that they are put. */
class PackagingTest extends Scenario {
  private static final String NATIVE_MODULE =
      "dev.tenon.natives." + Platform.current().classifier().replace('-', '_');

  @Test
  void aFatJarLoadsEvenWhenMinimised() throws IOException {
    Jar fat = Jar.merge(application());
    Path library = load(jvm(), List.of(fat.write(folder.resolve("fat.jar"))));
    Path minimised = fat.remove("/Provider.class").write(folder.resolve("minimised.jar"));
    assertThat(load(jvm(), List.of(minimised))).isEqualTo(library);
  }

  @Test
  void anExplodedFolderSharesTheJarsEntry() throws IOException {
    Path exploded = Jar.merge(application()).explode(folder.resolve("classes"));
    assertThat(load(jvm(), List.of(exploded))).isEqualTo(load(jvm()));
  }

  @Test
  void relocatedClassesLoadWhetherOrNotTheResourcesMoved() throws IOException {
    Path shaded = shade("dev.tenon.** com.example.shaded.@1");
    for (String root : List.of("com/example/shaded", "dev/tenon")) {
      Path jar =
          Jar.of(shaded)
              .rename(
                  n -> n.endsWith(".class") ? n : n.replaceAll(".*/natives/", root + "/natives/"))
              .write(folder.resolve(root + ".jar"));
      assertThat(lines(jvm().classPath(jar).args("com.example.shaded.loading.Script", "add")))
          .containsExactly("ok");
    }
  }

  @Test
  void classesRelocatedApartAreExplained() throws IOException {
    failure(jvm(), List.of(shade("dev.tenon.internal.jni.** com.example.jni.@1")))
        .assertFirstLine("CLASSES_RELOCATED")
        .contains("relocate dev.tenon as a whole");
  }

  @Test
  void aRelocatedLoaderStillNamesTheRealArtifact() throws IOException {
    Path jar =
        Jar.of(shade("dev.tenon.** com.example.shaded.@1"))
            .remove("library.properties")
            .write(folder.resolve("bare.jar"));
    Failure.parse(
            lines(jvm().classPath(jar).args("com.example.shaded.loading.Script", "add")).get(0))
        .assertFirstLine("NATIVE_JAR_MISSING")
        .contains("add dev.tenon:tenon-native:");
  }

  private Path shade(String rule) throws IOException {
    Path rules = Files.writeString(folder.resolve("rules"), "rule " + rule);
    Path fat = Jar.merge(application()).write(folder.resolve("fat.jar"));
    Path shaded = folder.resolve("shaded.jar");
    // Not in this JVM, where -Xcheck:jni would make deflating the library take minutes.
    Child.java()
        .args("-cp", System.getProperty("java.class.path"), Main.class.getName())
        .args("process", rules, fat, shaded)
        .run()
        .expectSuccess();
    return shaded;
  }

  @Test
  void aSpringBootJarLoadsFromItsNestedJar() throws IOException {
    Path boot = Files.copy(Packaged.programs(), folder.resolve("boot app.jar"));
    Repackager repackager = new Repackager(boot.toFile());
    repackager.setMainClass(SCRIPT);
    repackager.repackage(
        libraries -> {
          libraries.library(new Library(Packaged.coreJar().toFile(), LibraryScope.COMPILE));
          libraries.library(new Library(Packaged.nativeJar().toFile(), LibraryScope.RUNTIME));
        });

    List<String> lines = lines(jvm().args("-jar", boot, "add", "path"));
    assertThat(lines).containsExactly("ok", load(jvm()).toString());
  }

  @Test
  void onTheModulePathTheNativeModuleIsFoundUnasked() {
    assertThat(lines(modular(jvm(), Packaged.coreJar(), Packaged.nativeJar())))
        .containsExactly("ok");
    Failure missing = Failure.parse(lines(modular(jvm(), Packaged.coreJar())).get(0));
    missing.assertFirstLine("NATIVE_JAR_MISSING").contains("not on the module path");
    assertThat(missing.message()).contains("--add-modules " + NATIVE_MODULE);
  }

  static Child modular(Child jvm, Path... modules) {
    return jvm.args("-p", jvm.pathList(List.of(modules)), "--add-modules", "dev.tenon")
        .classPath(Packaged.programs())
        .args(SCRIPT, "add");
  }

  @Test
  void aJlinkImageLoads() {
    Path image = folder.resolve("image");
    Child jlink = Child.command(Path.of(System.getProperty("java.home"), "bin", "jlink"));
    jlink
        .args("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "--output", image)
        .args("-p", jlink.pathList(List.of(Packaged.coreJar(), Packaged.nativeJar())))
        .args("--add-modules", NATIVE_MODULE)
        .run()
        .expectSuccess();
    assertThat(lines(jvm(Child.java(image)).classPath(Packaged.programs()).args(SCRIPT, "add")))
        .containsExactly("ok");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a b", "100% %20", "c++ a+b", "no#1"})
  void oddCharactersMayStandInEveryPath(String name) throws IOException {
    Path odd = folder.resolve(name);
    Jar natives = Jar.of(Packaged.nativeJar());
    List<Path> forms =
        List.of(
            natives.write(odd.resolve(name + ".jar")),
            natives.explode(odd.resolve("classes")),
            natives.remove("/Provider.class").write(odd.resolve("resources only.jar")));
    for (Path form : forms) {
      cache = Files.createTempDirectory(odd, name);
      assertThat(load(jvm(), application(form))).startsWith(cache);
    }
  }

  /** The shell spells the name, so that the test does not depend on its own JVM's locale. */
  @ParameterizedTest
  @ValueSource(strings = {"C.UTF-8", "C"})
  @EnabledOnOs(OS.LINUX)
  void aHomeWithNonAsciiLettersLoadsInAnyLocale(String locale) {
    String script =
        """
        export HOME="$HOME/$(printf 'J\\303\\274rgen \\346\\227\\245')"; mkdir "$HOME"
        java=$1; shift; "$java" "-Duser.home=$HOME" "$@"; rm -r "$HOME"
        """;
    Child jvm = Child.java().under("sh", "-ec", script, "sh").env("HOME", home);
    jvm.unsetEnv("XDG_CACHE_HOME").env("LC_ALL", locale).property("java.io.tmpdir", temporary);

    List<String> lines = lines(script(jvm, "add", "path"));
    assertThat(lines.get(0)).isEqualTo("ok");
    assertThat(lines.get(1))
        .startsWith(locale.equals("C") ? temporary + "/" : home + "/J\u00fcrgen \u65e5/.cache/");
    assertThat(home).as("no folder under a garbled name").isEmptyDirectory();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void jarsWithNonAsciiLettersLoadAndAnUnspellableSettingIsExplained() throws IOException {
    Path fat = Jar.merge(application()).write(folder.resolve("fat.jar"));
    String script =
        """
        odd="$PWD/$(printf '\\303\\251t\\303\\251')"; mkdir "$odd"; cp "$0" "$odd/app.jar"
        export TENON_CACHE_DIR="$odd/cache"
        LC_ALL=C.UTF-8 CLASSPATH="$odd/app.jar" "$@"; LC_ALL=C CLASSPATH="$0" "$@"; rm -r "$odd"
        """;
    Child jvm = Child.java().under("sh", "-ec", script, fat).directory(folder);

    List<String> lines = lines(jvm.args(SCRIPT, "add"));
    assertThat(lines.get(0)).isEqualTo("ok");
    Failure.parse(lines.get(1)).assertFirstLine("CACHE_UNUSABLE").contains("LC_ALL=C.UTF-8");
  }

  @Test
  @DisabledOnOs(value = OS.MAC, disabledReason = "only codesign can change a signed library")
  void theRightNativeJarIsFoundBehindThatOfAnotherRelease() throws IOException {
    Path other = Jar.of(Packaged.nativeJar()).asAnotherRelease().write(folder.resolve("other.jar"));
    List<Path> classPath =
        List.of(other, Packaged.programs(), Packaged.coreJar(), Packaged.nativeJar());
    assertThat(load(jvm(), classPath)).hasSameBinaryContentAs(Packaged.library());
  }
}
