package dev.tenon.explain;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.ZipFile;

/** The published libraries of other projects. */
final class RealFiles {
  private RealFiles() {}

  /** The 400 MB CUDA provider of ONNX Runtime 1.13.1 for Windows. */
  static Path onnxProvider() {
    return Tools.provision(
            "wheel",
            "--platform",
            "win_amd64",
            "--python-version",
            "3.10",
            "onnxruntime-gpu==1.13.1")
        .resolve("onnxruntime/capi/onnxruntime_providers_cuda.dll");
  }

  /** The folder of NVIDIA's NVRTC 11.8 for Linux. */
  static Path nvrtc() {
    return Tools.provision("wheel", "nvidia-cuda-nvrtc-cu11==11.8.89")
        .resolve("nvidia/cuda_nvrtc/lib");
  }

  /** Unpacks an entry of one of the jars that the build names. */
  static Path unpack(String jar, String entry, Path file) throws IOException {
    Files.createDirectories(file.getParent());
    try (ZipFile zip = new ZipFile(Packaged.path(jar).toFile());
        InputStream in = zip.getInputStream(zip.getEntry(entry))) {
      Files.copy(in, file);
    }
    return file;
  }

  /** What a DLL imports from another, according to binutils. */
  static List<String> imports(Path dll, String from) {
    String tables = Child.command("x86_64-w64-mingw32-objdump", "-p", dll).run().out();
    int start = tables.indexOf("DLL Name: " + from);
    return Pattern.compile("(?m)^\\t\\p{XDigit}+\\s.* (\\w+)$")
        .matcher(tables.substring(start, tables.indexOf("\n\n", start)))
        .results()
        .map(match -> match.group(1))
        .toList();
  }
}
