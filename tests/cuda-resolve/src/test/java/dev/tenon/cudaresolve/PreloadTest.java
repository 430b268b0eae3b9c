package dev.tenon.cudaresolve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Cuda.preload and its C form. Every CUDA library here is a stand-in. */
class PreloadTest extends Machine {
  @BeforeEach
  void installDriver() throws IOException {
    environment.put("TENON_CUDA_DRIVER", driver("driver/libcuda.so.1"));
  }

  @Test
  void aLibraryThatFailedLoadsOnceItsNeedsArePreloaded() throws IOException {
    List<Path> wanted = cublas("eleven", "11.11.3");
    cublas("twelve", "12.2.5");
    Path driver = root.resolve("driver/libcuda.so.1");
    Path helper = library("app/libhelper.so", "libhelper.so", wanted.get(1), driver);
    Path user = library("app/libuser.so", "libuser.so", helper);
    environment.put("TENON_CUDA_PATH", list("twelve", "eleven"));
    environment.put("LD_LIBRARY_PATH", list("app"));

    List<String> lines =
        steps("load|" + user, "preloadFor|" + user, "load|" + user, "preloadFor|" + user);
    assertThat(lines.get(0)).contains("UnsatisfiedLinkError", "libcublas.so.11");
    String files = List.of(driver, wanted.get(0), wanted.get(1)).toString();
    assertThat(lines.subList(1, 4)).containsExactly(files, "loaded", files);
  }

  @Test
  void anotherCompanionOnTheLibraryPathDoesNotGetIn() throws IOException {
    cublas("stale", "12.1.3");
    cublas("chosen", "12.2.5");
    environment.put("LD_LIBRARY_PATH", list("stale"));
    environment.put("TENON_CUDA_PATH", list("stale", "chosen"));
    List<String> lines = steps("preload|cublas|12.2", "mapped|" + root);
    assertThat(lines.get(1))
        .contains("chosen/libcublasLt.so.12.2.5", "chosen/libcublas.so.12.2.5")
        .doesNotContain("stale");
  }

  @Test
  void whatTheProcessHasLoadedIsRespected() throws IOException {
    cublas("first", "12.2.5");
    List<Path> loaded = cublas("elsewhere", "12.1.3");
    environment.put("TENON_CUDA_PATH", list("first"));
    List<String> lines = steps("load|" + loaded.get(0), "preload|cublas|12.2", "preload|cublas");
    assertThat(new Diagnosis(lines.get(1)).expect("error MIXED_INSTALLS").summary())
        .endsWith("has already loaded " + loaded.get(0).toRealPath());
    assertThat(lines.get(2)).isEqualTo(loaded.toString());
  }

  @Test
  void aFailureNamesAllThatLacksLoadsNothingAndCanBeMended() throws IOException {
    cublas("cuda", "12.2.5");
    library("cuda/libnvrtc.so.12.2.140", "libnvrtc.so.12", "BUILTINS");
    Path builtins = library("later/libnvrtc-builtins.so.12.2", "libnvrtc-builtins.so.12.2");
    library("more/libcufft.so.11.0.8", "libcufft.so.11");
    environment.put("TENON_CUDA_PATH", list("cuda"));
    String preload = "preload|cublas,nvrtc,cufft";

    List<String> lines =
        steps(
            preload,
            "mapped|" + list("cuda"),
            "move|" + builtins + "|" + list("cuda/libnvrtc-builtins.so.12.2"),
            "set|tenon.cuda.path|" + list("cuda", "more"),
            preload);
    assertThat(
            new Diagnosis(lines.get(0))
                .expect("error COMPANION_MISSING", "error COMPONENT_MISSING")
                .summary())
        .contains("lacks libnvrtc-builtins.so.12.2");
    assertThat(lines.get(1)).isEqualTo("[]");
    assertThat(lines.get(4))
        .containsSubsequence(
            "libnvrtc-builtins", "libnvrtc.so", "libcublasLt", "libcublas.so", "libcufft");
  }

  @Test
  void anUndefinedSymbolIsMetAtOnceAndTheNextInstallIsTried() throws IOException {
    library("broken/libcudart.so.12.2.1", "libcudart.so.12");
    library("broken/libcufft.so.11.0.8", "libcufft.so.11", "CALLS=absent");
    Path cudart = library("whole/libcudart.so.12.1.1", "libcudart.so.12");
    Path cufft = library("whole/libcufft.so.11.0.2", "libcufft.so.11");
    environment.put("TENON_CUDA_PATH", list("broken"));
    String preload = "preload|cudart,cufft";
    List<String> lines =
        steps(
            preload,
            "set|tenon.cuda.path|" + list("broken", "whole"),
            preload,
            "mapped|" + list("broken"));
    assertThat(new Diagnosis(lines.get(0)).expect("error SYMBOL_MISSING").summary())
        .contains("absent");
    assertThat(lines.subList(2, 4)).containsExactly(List.of(cudart, cufft).toString(), "[]");
  }

  @Test
  void aCopyThatSlipsInWhileTheSetOpensIsNoticed() throws IOException {
    Path stale = library("stale/libcufft.so.11.0.2", "libcufft.so.11");
    library("cuda/libcudart.so.12.2.1", "libcudart.so.12", stale);
    library("cuda/libcufft.so.11.0.8", "libcufft.so.11");
    environment.put("LD_LIBRARY_PATH", list("stale"));
    environment.put("TENON_CUDA_PATH", list("cuda"));
    Diagnosis diagnosis = new Diagnosis(steps("preload|cudart,cufft").get(0));
    assertThat(diagnosis.expect("error MIXED_INSTALLS").summary())
        .startsWith("The process takes libcufft.so.11 from " + stale.toRealPath());
  }

  @Test
  void aStubThatGotInFirstIsNotPassedOffAsTheDriver() throws IOException {
    Path stub = driver("stubs/libcuda.so", "VERSION_RESULT=34");
    Diagnosis diagnosis = new Diagnosis(steps("load|" + stub, "preload|cuda").get(1));
    assertThat(diagnosis.expect("error MIXED_INSTALLS").summary()).contains(stub.toString());
  }

  @Test
  void badArgumentsAreNamed() throws IOException {
    Path text = Files.writeString(root.resolve("notes.so"), "not a library");
    List<String> lines =
        steps(
            "preload|cublass",
            "preload|cublas|twelve",
            "preloadFor|" + list("absent.so"),
            "preloadFor|" + text,
            "preloadFor|" + library("libplain.so", "libplain.so"));
    assertThat(lines.get(0)).contains("IllegalArgumentException", "\"cublass\"");
    assertThat(lines.get(1)).contains("IllegalArgumentException", "\"twelve\"");
    new Diagnosis(lines.get(2)).expect("error LIBRARY_NOT_FOUND");
    new Diagnosis(lines.get(3)).expect("error FILE_DAMAGED");
    assertThat(lines.get(4)).isEqualTo("[]");
  }

  @Test
  void aRedistributableJarOutranksTheMachineAndIsExtractedInPart() throws IOException {
    String inside =
        "jar/org/bytedeco/cuda/linux-"
            + (System.getProperty("os.arch").equals("amd64") ? "x86_64" : "arm64");
    cublas(inside, "12");
    library(inside + "/libcufft.so.11", "libcufft.so.11");
    library(inside + "/libjnicublas.so", "libjnicublas.so");
    Path jar = root.resolve("cuda-redist-12.1-8.9-1.5.9.jar");
    Path tool = Path.of(System.getProperty("java.home"), "bin/jar");
    Child.command(tool, "cf", jar, "-C", root.resolve("jar"), ".").run().expectSuccess();
    classPath.add(jar);
    cublas("home/lib64", "12.1.3");
    environment.put("CUDA_HOME", list("home"));
    environment.remove("TENON_CUDA_PATH");

    assertThat(steps("preload|cublas|12.1").get(0))
        .startsWith("[" + list("cache"))
        .endsWith("/libcublas.so.12]");
    try (Stream<Path> cached = Files.walk(root.resolve("cache"))) {
      assertThat(cached.map(file -> file.getFileName().toString()))
          .contains("libcublasLt.so.12")
          .doesNotContain("libcufft.so.11", "libjnicublas.so");
    }
  }

  @Test
  void aCProgramCanSearchAndPreload() throws IOException {
    List<Path> cublas = cublas("cuda", "12.2.5");
    Path user = library("libuser.so", "libuser.so", cublas.get(1));
    environment.put("TENON_CUDA_PATH", list("cuda"));
    Path client = root.resolve("client");
    Path header = Packaged.root().resolve("native/bridge/include");
    Child.command("gcc", "-o", client, "-I", header, source("client.c"), Packaged.library(), "-ldl")
        .args("-Wl,-rpath," + Packaged.library().getParent())
        .run()
        .expectSuccess();

    List<String> lines =
        here(Child.command(client, user)).run().expectSuccess().out().lines().toList();
    assertThat(lines.stream().map(line -> line.split(" ", 2)[0]))
        .containsExactly("0", "2", "1", "fails", "0", "loads");
    assertThat(new Diagnosis(lines.get(0).substring(2)).at("installs.0.libraries.0.version"))
        .isEqualTo("12.2.5");
    assertThat(lines.get(1)).isEqualTo("2 components is NULL");
    new Diagnosis(lines.get(2).substring(2)).expect("error COMPONENT_MISSING");
    assertThat(new Diagnosis(lines.get(4).substring(2)).at("loaded.1"))
        .isEqualTo(cublas.get(1).toString());
  }
}
