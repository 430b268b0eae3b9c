package dev.tenon.oracle;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.tenon.Device;
import dev.tenon.Scope;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Replays a folder of cases. It needs no Python, so it runs wherever Tenon does. */
public final class Replay {
  private static final String USAGE =
      String.join(
          "\n",
          "usage: Replay FOLDER [OPTION VALUE]..",
          "  --device cpu|cuda  where the inputs are put",
          "  --ops REGEX        only the cases of these methods",
          "  --max-size N       only cases in which no tensor has more than N elements",
          "  --min-size N       only cases in which a tensor has at least N elements",
          "  --most N           only the first N cases of a method",
          "  --refuse true      also fail each allocation of each case in turn",
          "  --fused true       run each case within a fused function",
          "  --every N          only the first of each N cases of a method",
          "  --from N           with --every, the one at this place, and not the first",
          "  --show N           how many failures of one method to print",
          "  --record FOLDER    write checksums.txt and covered.txt there");

  private static final Map<String, String> DEFAULTS =
      Map.ofEntries(
          Map.entry("--device", "cpu"),
          Map.entry("--ops", ".*"),
          Map.entry("--max-size", Long.toString(Long.MAX_VALUE)),
          Map.entry("--min-size", "0"),
          Map.entry("--most", Integer.toString(Integer.MAX_VALUE)),
          Map.entry("--refuse", "false"),
          Map.entry("--fused", "false"),
          Map.entry("--every", "1"),
          Map.entry("--from", "0"),
          Map.entry("--show", "3"),
          Map.entry("--record", ""));

  private final Map<String, String> options;
  private final Map<String, Integer> failures = new TreeMap<>();
  private final List<String> checksums = new ArrayList<>();
  private final Refusals refusals = new Refusals();

  private Replay(Map<String, String> options) {
    this.options = options;
  }

  /** Exits with 0 if all cases pass, 1 if one fails or none is chosen, and 2 for bad usage. */
  public static void main(String[] args) throws IOException {
    Map<String, String> options = new HashMap<>();
    for (int i = 1; i + 1 < args.length; i += 2) {
      options.put(args[i], args[i + 1]);
    }
    boolean known = DEFAULTS.keySet().containsAll(options.keySet());
    DEFAULTS.forEach(options::putIfAbsent);
    Replay replay = new Replay(options);
    if (args.length % 2 == 0 || !known || !replay.option("--device").matches("cpu|cuda")) {
      System.err.println(USAGE);
      System.exit(2);
    }
    System.exit(replay.run(Path.of(args[0])) ? 0 : 1);
  }

  private boolean run(Path folder) throws IOException {
    Device device = option("--device").equals("cuda") ? Device.cuda(0) : Device.cpu();
    CaseRunner runner =
        new CaseRunner(map(folder.resolve("data.bin")), device, option("--fused").equals("true"));
    Pattern ops = Pattern.compile(option("--ops"));
    long maxSize = Long.parseLong(option("--max-size"));
    int every = Integer.parseInt(option("--every"));
    Map<String, Integer> met = new HashMap<>();
    try (BufferedReader lines = Files.newBufferedReader(folder.resolve("cases.tsv"))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String[] fields = line.split("\t", 3);
        if (ops.matcher(fields[0]).matches()
            && Long.parseLong(fields[1]) <= maxSize
            && Long.parseLong(fields[1]) >= Long.parseLong(option("--min-size"))
            && met.merge(fields[0], 1, Integer::sum) <= Integer.parseInt(option("--most"))
            && (met.getOrDefault(fields[0], 1) - 1) % every == Integer.parseInt(option("--from"))) {
          replay(runner, fields[0], JsonParser.parseString(fields[2]).getAsJsonObject());
        }
      }
    }
    if (!option("--record").isEmpty()) {
      Path record = Files.createDirectories(Path.of(option("--record")));
      Files.write(record.resolve("checksums.txt"), checksums);
      Files.write(
          record.resolve("covered.txt"),
          runner.covered().stream().map(Method::toString).sorted().collect(Collectors.toList()));
    }
    int failed = failures.values().stream().mapToInt(Integer::intValue).sum();
    System.out.printf(
        "%d cases agree and %d differ, on %s of %s%s%n",
        checksums.size(),
        failed,
        device,
        System.getProperty("os.arch"),
        failed > 0 ? ": " + failures : "");
    if (option("--refuse").equals("true")) {
      System.out.println(refusals);
      return failed == 0 && refusals.haveStruck();
    }
    return failed == 0 && !checksums.isEmpty();
  }

  @SuppressWarnings("try") // The scope frees the tensors of the case.
  private void replay(CaseRunner runner, String op, JsonObject recorded) {
    String name = recorded.get("name").getAsString();
    try (Scope scope = Scope.open()) {
      long checksum = runner.run(recorded);
      if (option("--refuse").equals("true") && !recorded.has("refused")) {
        refusals.run(runner, recorded);
        runner.run(recorded);
      }
      checksums.add(name + " " + Long.toHexString(checksum));
    } catch (ReflectiveOperationException | RuntimeException | AssertionError e) {
      if (failures.merge(op, 1, Integer::sum) <= Integer.parseInt(option("--show"))) {
        Object cause = e instanceof InvocationTargetException ? e.getCause() : e;
        System.out.println(name + ": " + (e instanceof AssertionError ? e.getMessage() : cause));
      }
    }
  }

  private String option(String name) {
    return options.getOrDefault(name, "");
  }

  private static ByteBuffer map(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      return channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
    }
  }
}
