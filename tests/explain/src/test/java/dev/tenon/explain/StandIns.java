package dev.tenon.explain;

import dev.tenon.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Builds small libraries with the C compiler, to stand for those that can't be had. */
final class StandIns {
  private StandIns() {}

  /** A Linux library whose soname is its file name. */
  static Path so(Path file, String source, Object... linkerArguments) throws IOException {
    Files.createDirectories(file.getParent());
    Child.command("cc", "-shared", "-fPIC", "-x", "c", "-", "-x", "none", "-o", file)
        .args("-Wl,--no-as-needed,-soname," + file.getFileName())
        .args(linkerArguments)
        .input(source)
        .run()
        .expectSuccess();
    return file;
  }

  /** An NVRTC that does nothing. Like the real one, it versions its symbols by its soname. */
  static Path nvrtc(Path folder, String release, String build) throws IOException {
    String soname = "libnvrtc.so." + release;
    Path script = Files.createDirectories(folder).resolve("versions");
    Files.writeString(script, soname + " { global: nvrtc*; };");
    String names =
        "AddNameExpression CompileProgram CreateProgram DestroyProgram GetErrorString"
            + " GetLoweredName GetPTX GetPTXSize GetProgramLog GetProgramLogSize Version";
    String source =
        functions(List.of(names.replaceAll("\\w+", "nvrtc$0").split(" ")))
            + "const char about[] = \"Cuda compilation tools, release %s, V%s.%s\";"
                .formatted(release, release, build);
    return so(folder.resolve(soname), source, "-Wl,--version-script," + script);
  }

  /** A DLL that exports these functions. */
  static Path dll(Path file, List<String> exports, Object... more) throws IOException {
    return dll(file, functions(exports), more);
  }

  static Path dll(Path file, String source, Object... linkerArguments) throws IOException {
    Files.createDirectories(file.getParent());
    Child.command("x86_64-w64-mingw32-gcc", "-shared", "-x", "c", "-", "-x", "none", "-o", file)
        .args(linkerArguments)
        .input(source)
        .run()
        .expectSuccess();
    return file;
  }

  /** An object file that gives a DLL a version resource, worded as NVIDIA words it. */
  static Path versionResource(Path folder, String product, String version) throws IOException {
    Path script = Files.createDirectories(folder).resolve("version.rc");
    Path object = folder.resolve("version.o");
    Files.writeString(
        script,
        """
        1 VERSIONINFO FILEVERSION 6,14,11,1010
        BEGIN BLOCK "StringFileInfo" BEGIN BLOCK "040904B0" BEGIN
          VALUE "FileDescription", "NVIDIA CUDA %s Library, Version %s"
        END END END
        """
            .formatted(product, version));
    Child.command("x86_64-w64-mingw32-windres", script, object).run().expectSuccess();
    return object;
  }

  private static String functions(List<String> names) {
    return names.stream()
        .map(name -> "int " + name + "(void) { return 0; }\n")
        .collect(Collectors.joining());
  }
}
