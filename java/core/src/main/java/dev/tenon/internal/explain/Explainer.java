package dev.tenon.internal.explain;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import dev.tenon.NativeLoadError;
import dev.tenon.Report;
import dev.tenon.internal.FindingBuilder;
import dev.tenon.internal.Json;
import dev.tenon.internal.ReportBuilder;
import dev.tenon.internal.doctor.CudaSettings;
import dev.tenon.internal.jni.ExplainNatives;
import dev.tenon.internal.load.NativeLoader;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.zip.ZipException;

/** Puts files, failures and logs to the native explainer. */
public final class Explainer {
  private static final int MOST_THROWABLES = 100;

  private Explainer() {}

  /** Explains a failure in this JVM, from its messages and the files that they name. */
  public static Report explain(Throwable failure) {
    StringJoiner messages = new StringJoiner("\n");
    for (Throwable each : withCauses(Objects.requireNonNull(failure, "failure"))) {
      if (each instanceof NativeLoadError) {
        return ((NativeLoadError) each).report();
      }
      Class<?> type =
          each instanceof UnsatisfiedLinkError ? UnsatisfiedLinkError.class : each.getClass();
      messages.add(type.getName() + ": " + Objects.toString(each.getMessage(), ""));
    }
    // A lone surrogate is not text to Rust.
    return ask("failure", new String(messages.toString().getBytes(UTF_8), UTF_8), List.of());
  }

  /** Explains a native library, or those in a jar. */
  public static Report explain(Path libraryOrJar) {
    return explain(libraryOrJar, List.of());
  }

  static Report explain(Path file, List<Path> search) {
    if (!Objects.requireNonNull(file, "libraryOrJar")
        .getFileSystem()
        .equals(FileSystems.getDefault())) {
      throw new IllegalArgumentException("explain: " + file.toUri() + " is not a local file");
    }
    if (!Archive.isArchive(file)) {
      return ask("file", file.toAbsolutePath().toString(), search);
    }
    NativeLoader.ensureLoaded();
    try (Archive archive = new Archive()) {
      archive.extract(file);
      Map<String, Object> subject =
          Map.of(
              "name", file.toAbsolutePath().toString(),
              "folder", archive.folder().toString(),
              "files", strings(archive.libraries()));
      return new ReportBuilder()
          .addAll(ask("archive", subject, search))
          .addAll(archive.skipped())
          .build();
    } catch (ZipException e) {
      return FindingBuilder.error("FILE_DAMAGED", file + " is not a whole zip archive")
          .evidence("system", e.getMessage())
          .fix("get the file again")
          .toReport();
    } catch (IOException e) {
      return FindingBuilder.error("UNKNOWN", "the libraries in " + file + " could not be unpacked")
          .evidence("system", e)
          .fix("let this user read it, and set -Djava.io.tmpdir to a folder with room for them")
          .toReport();
    }
  }

  static Report explainText(String log) {
    return ask("text", log, List.of());
  }

  /** The failure, then its causes and what they suppressed. These can form a cycle. */
  @SuppressWarnings("ReferenceEquality")
  private static List<Throwable> withCauses(Throwable failure) {
    List<Throwable> all = new ArrayList<>(List.of(failure));
    for (int next = 0; next < all.size() && next < MOST_THROWABLES; next++) {
      List<Throwable> inner = new ArrayList<>(Arrays.asList(all.get(next).getSuppressed()));
      Throwable cause = all.get(next).getCause();
      if (cause != null) {
        inner.add(0, cause);
      }
      inner.removeIf(candidate -> all.stream().anyMatch(known -> known == candidate));
      all.addAll(inner);
    }
    return all;
  }

  private static Report ask(String kind, Object subject, List<Path> search) {
    NativeLoader.ensureLoaded();
    List<String> javaLibraryPath =
        Arrays.stream(System.getProperty("java.library.path", "").split(File.pathSeparator))
            .filter(folder -> !folder.isEmpty())
            .collect(toList());
    Map<String, Object> question =
        Map.of(
            "subject", Map.of(kind, subject),
            "search", strings(search),
            "javaLibraryPath", javaLibraryPath);
    return Report.fromJson(
        ExplainNatives.explain(Json.write(question), CudaSettings.jsonWithoutJars()));
  }

  private static List<String> strings(List<Path> paths) {
    return paths.stream().map(path -> path.toAbsolutePath().toString()).collect(toList());
  }
}
