package dev.tenon.examples;

import dev.tenon.Device;
import dev.tenon.NativeLoadError;
import dev.tenon.Scope;
import dev.tenon.TensorMemoryException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A program's arguments: some paths, and options that each take a value, but for --json. */
final class CommandLine {
  private final List<Path> paths = new ArrayList<>();
  private final Map<String, String> options = new HashMap<>();

  interface Program {
    void run(CommandLine arguments) throws IOException;
  }

  private CommandLine(String[] args, int pathCount, Set<String> optionNames) {
    Deque<String> rest = new ArrayDeque<>(List.of(args));
    while (!rest.isEmpty()) {
      String word = rest.remove();
      String[] nameAndValue = word.split("=", 2);
      String name = nameAndValue[0];
      if (!word.startsWith("-")) {
        paths.add(Path.of(word));
      } else if (!optionNames.contains(name)) {
        throw new UsageException("unknown option " + name);
      } else if (word.equals("--json")) {
        options.put(name, "");
      } else if (nameAndValue.length == 1 && rest.isEmpty()) {
        throw new UsageException(name + " needs a value");
      } else {
        options.put(name, nameAndValue.length == 2 ? nameAndValue[1] : rest.remove());
      }
    }
    if (paths.size() != pathCount) {
      throw new UsageException("expected " + pathCount + " paths, but got " + paths.size());
    }
  }

  /** Runs a program in a scope. Bad usage ends the JVM with status 2, and bad input with 1. */
  static void run(
      String usage, int pathCount, Set<String> optionNames, String[] args, Program program) {
    if (List.of(args).contains("--help") || List.of(args).contains("-h")) {
      System.out.println(usage);
      return;
    }
    try {
      CommandLine arguments = new CommandLine(args, pathCount, optionNames);
      Scope.run(() -> program.run(arguments));
    } catch (UsageException e) {
      System.err.println("error: " + e.getMessage() + "\n" + usage);
      System.exit(2);
    } catch (IOException | IllegalArgumentException | TensorMemoryException | NativeLoadError e) {
      System.err.println("error: " + e.getMessage());
      System.exit(1);
    }
  }

  Path path(int position) {
    return paths.get(position);
  }

  Optional<Path> optionalPath(String option) {
    return Optional.ofNullable(options.get(option)).map(Path::of);
  }

  boolean has(String option) {
    return options.containsKey(option);
  }

  /** Returns an option's value, which must match a pattern. {@code wanted} says that in words. */
  String matching(String option, String pattern, String wanted, String byDefault) {
    String value = options.get(option);
    if (value != null && !value.matches(pattern)) {
      throw new UsageException(option + " takes " + wanted + ", not '" + value + "'");
    }
    return value == null ? byDefault : value;
  }

  int count(String option, int byDefault) {
    return Integer.parseInt(matching(option, "[0-9]{1,9}", "a count", Integer.toString(byDefault)));
  }

  Device device() {
    String name = options.getOrDefault("--device", "auto");
    if (name.equals("auto")) {
      return Device.best();
    }
    if (name.equals("cpu")) {
      return Device.cpu();
    }
    if (name.matches("cuda(:[0-9]{1,4})?")) {
      return Device.cuda(name.equals("cuda") ? 0 : Integer.parseInt(name.substring(5)));
    }
    throw new UsageException("--device takes auto, cpu, cuda or cuda:N, not '" + name + "'");
  }

  /** Refuses, before the work is done, an output that has no folder or would replace an input. */
  static void checkOutput(Path output, Path input, Path modelFolder) throws IOException {
    if (Files.isDirectory(output)) {
      throw new IOException(output + ": is a folder, but the output is one file");
    }
    Path folder = output.toAbsolutePath().getParent();
    if (folder != null && !Files.isDirectory(folder)) {
      throw new IOException(output + ": there is no folder " + folder);
    }
    List<Path> inputs = new ArrayList<>(List.of(input));
    for (String name : List.of("model.safetensors", "config.json", "vocab.txt", "tokenizer.json")) {
      inputs.add(modelFolder.resolve(name));
    }
    for (Path file : inputs) {
      if (Files.exists(output) && Files.exists(file) && Files.isSameFile(output, file)) {
        throw new IOException(output + ": is an input, so give the output another name");
      }
    }
  }

  static final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UsageException(String message) {
      super(message);
    }
  }
}
