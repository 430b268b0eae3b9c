package dev.tenon.runtime;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What Linux says of this process. */
final class Proc {
  private static final Path SELF = Path.of("/proc/self");

  private Proc() {}

  static long residentMebibytes() {
    return number(SELF, "VmRSS") >> 10;
  }

  static long peakResidentMebibytes() {
    return number(SELF, "VmHWM") >> 10;
  }

  /** For each worker of Tenon's pool, how often it has left a processor. */
  static Map<String, Long> switchesOfWorkers() throws IOException {
    Map<String, Long> switches = new TreeMap<>();
    try (Stream<Path> tasks = Files.list(SELF.resolve("task"))) {
      for (Path task : tasks.collect(Collectors.toList())) {
        try {
          String name = field(task, "Name");
          if (name.startsWith("tenon-cpu")) {
            switches.put(
                name,
                number(task, "voluntary_ctxt_switches")
                    + number(task, "nonvoluntary_ctxt_switches"));
          }
        } catch (UncheckedIOException ignored) {
          // The thread has just ended.
        }
      }
    }
    return switches;
  }

  private static long number(Path task, String name) {
    return Long.parseLong(field(task, name).replace(" kB", ""));
  }

  private static String field(Path task, String name) {
    try {
      return Files.readAllLines(task.resolve("status")).stream()
          .filter(line -> line.startsWith(name + ":"))
          .map(line -> line.substring(name.length() + 1).strip())
          .findFirst()
          .orElseThrow();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
