package dev.tenon.platforms;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A C program, built from the header and the library in a native jar. */
class CProgramTest {
  @TempDir Path folder;

  /** Rust links through cc on these systems, so it is there. Windows is covered under Wine. */
  @Test
  @EnabledOnOs({OS.LINUX, OS.MAC})
  void runsOnThisHost() throws IOException {
    Path program = compile(Child.command(Tools.program("cc")), Packaged.nativeJar());
    assertPasses(Child.command(program));
  }

  @Test
  @Tag("full")
  void runsOnMusl() throws IOException {
    Path program =
        compile(Child.command(Tools.program("musl-gcc")), Packaged.nativeJar("linux-x86_64-musl"));
    assertPasses(Child.command(program));
  }

  @Test
  @Tag("full")
  void runsOnGlibc217WithEverySymbolBound() throws IOException {
    Path root = Tools.provision("old-glibc-root");
    Path libraries = root.resolve("lib64");
    Child compiler =
        Child.command(Tools.program("cc"), "--sysroot=" + root, "-B" + root.resolve("usr/lib64"))
            .args("-L" + libraries, "-Wl,--disable-new-dtags,-rpath," + libraries)
            .args(
                "-Wl,-rpath-link," + libraries,
                "-Wl,--dynamic-linker," + libraries.resolve("ld-2.17.so"));
    Path program = compile(compiler, Packaged.nativeJar("linux-x86_64"));
    assertPasses(Child.command(program).env("LD_BIND_NOW", 1));
  }

  @Test
  @Tag("full")
  void runsUnderWine() throws IOException {
    Child compiler = Child.command(Tools.program("x86_64-w64-mingw32-gcc"));
    assertPasses(Tools.wine(compile(compiler, Packaged.nativeJar("windows-x86_64"))));
  }

  private Path compile(Child compiler, Path nativeJar) throws IOException {
    NativeJar jar = new NativeJar(nativeJar);
    jar.extract(NativeJar.HEADER, folder);
    Path program = folder.resolve("self_test.exe");
    compiler
        .args("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I", folder, "-o", program)
        .args(Packaged.root().resolve("tests/platforms/src/test/c/self_test.c"))
        .args(jar.extract(NativeJar.LIBRARY, folder))
        .run()
        .expectSuccess();
    return program;
  }

  private static void assertPasses(Child program) {
    assertThat(program.run().expectSuccess().out())
        .startsWith("Tenon " + System.getProperty("tenon.test.version") + "\n")
        .contains("matmul: ok\n", "threads: ok\n", "unwinding: ok\n");
  }
}
