package dev.tenon.cudaresolve;

import dev.tenon.Cuda;
import dev.tenon.Device;
import dev.tenon.NativeLoadError;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes steps in one JVM, since what one loads decides the next. Each argument is a verb and its
 * operands, separated by {@code |}; each step prints one line.
 */
public final class Steps {
  private Steps() {}

  /** Runs the steps. */
  public static void main(String[] steps) throws Exception {
    for (String step : steps) {
      try {
        System.out.println(take(step.split("\\|")));
      } catch (NativeLoadError e) {
        System.out.println(e.report().toJson());
      } catch (UnsatisfiedLinkError | IllegalArgumentException e) {
        System.out.println(e.toString().replace('\n', ' '));
      }
    }
  }

  private static Object take(String[] step) throws IOException {
    switch (step[0]) {
      case "set":
        System.setProperty(step[1], step[2]);
        return "set";
      case "move":
        Files.move(Path.of(step[1]), Path.of(step[2]));
        return "moved";
      case "load":
        System.load(step[1]);
        return "loaded";
      case "preload":
        String[] components = step[1].split(",");
        return step.length > 2
            ? Cuda.preload(List.of(components), step[2])
            : Cuda.preload(components);
      case "preloadFor":
        return Cuda.preload(Path.of(step[1]));
      case "mapped":
        return mappedUnder(step[1]);
      case "doctor":
        return dev.tenon.internal.doctor.Doctor.examine().toJson();
      case "gpu":
        return Device.cuda(0);
      case "javacpp":
        return JavaCppClient.compile();
      default:
        throw new AssertionError("no such step: " + step[0]);
    }
  }

  /** The kernel's own account, which owes nothing to Tenon. */
  private static List<String> mappedUnder(String folder) throws IOException {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
      return lines
          .filter(line -> line.contains(folder + File.separator))
          .map(line -> line.substring(line.indexOf(folder)))
          .distinct()
          .sorted()
          .collect(Collectors.toList());
    }
  }
}
