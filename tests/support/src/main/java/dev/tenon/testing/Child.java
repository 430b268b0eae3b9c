package dev.tenon.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A process to run. Arguments are appended in the order of the calls, as on a command line. */
public final class Child {
  /** Only a hang should reach this, however loaded the machine is. */
  private static final long TIMEOUT_MINUTES = 20;

  private final ProcessBuilder builder = new ProcessBuilder();
  private String input = "";
  private boolean windowsPaths;

  private Child() {
    // The developer's own settings must not reach a test.
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.matches("TENON_(?!TOOLS).*|_?(JDK_)?JAVA_(TOOL_)?OPTIONS"));
  }

  /** Any program. */
  public static Child command(Object... command) {
    return new Child().args(command);
  }

  /** A JVM like the one that runs the tests. */
  public static Child java() {
    return java(Path.of(System.getProperty("java.home")));
  }

  /** A JVM of this JDK, tuned for a short run. */
  public static Child java(Path javaHome) {
    return command(javaHome.resolve("bin/java")).shortLived();
  }

  Child shortLived() {
    return args("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
  }

  Child withWindowsPaths() {
    windowsPaths = true;
    return this;
  }

  /** Appends arguments. For a child under Wine, a {@link Path} becomes a Windows path. */
  public Child args(Object... arguments) {
    Arrays.stream(arguments).map(this::text).forEach(builder.command()::add);
    return this;
  }

  /** Puts a launcher, such as {@code unshare} or an emulator, in front of the command. */
  public Child under(Object... launcher) {
    builder
        .command()
        .addAll(0, Arrays.stream(launcher).map(String::valueOf).collect(Collectors.toList()));
    return this;
  }

  /** Appends {@code -Dname=value}. */
  public Child property(String name, Object value) {
    return args("-D" + name + "=" + text(value));
  }

  public Child classPath(Path... entries) {
    return classPath(List.of(entries));
  }

  public Child classPath(List<Path> entries) {
    return args("-cp", pathList(entries));
  }

  /** Joins paths as this child's system does. */
  public String pathList(List<Path> entries) {
    return entries.stream()
        .map(this::text)
        .collect(Collectors.joining(windowsPaths ? ";" : File.pathSeparator));
  }

  public Child env(String name, Object value) {
    builder.environment().put(name, text(value));
    return this;
  }

  public Child unsetEnv(String... names) {
    builder.environment().keySet().removeAll(List.of(names));
    return this;
  }

  public Child directory(Path folder) {
    builder.directory(folder.toFile());
    return this;
  }

  /** What {@link #run} gives the child on its standard input. */
  public Child input(String text) {
    input = text;
    return this;
  }

  /** The process as set up so far, for a test that talks to it or kills it. */
  public ProcessBuilder builder() {
    return builder;
  }

  /** Runs the child to its end. */
  public Outcome run() {
    try {
      // Files, not pipes: a grandchild that outlives the child would hold a pipe open.
      Path folder = Files.createTempDirectory("tenon-child");
      File in = Files.writeString(folder.resolve("in"), input).toFile();
      File out = folder.resolve("out").toFile();
      File err = folder.resolve("err").toFile();
      try {
        Process process = builder.redirectInput(in).redirectOutput(out).redirectError(err).start();
        boolean ended = awaitOrKill(process);
        Outcome outcome =
            new Outcome(List.copyOf(builder.command()), process.waitFor(), read(out), read(err));
        if (!ended) {
          throw new AssertionError(
              "still running after " + TIMEOUT_MINUTES + " minutes: " + outcome);
        }
        return outcome;
      } finally {
        List.of(in, out, err, folder.toFile()).forEach(File::delete);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError("interrupted while running " + builder.command(), e);
    }
  }

  private static boolean awaitOrKill(Process process) throws InterruptedException {
    try {
      return process.waitFor(TIMEOUT_MINUTES, TimeUnit.MINUTES);
    } finally {
      if (process.isAlive()) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
    }
  }

  private static String read(File file) throws IOException {
    return new String(Files.readAllBytes(file.toPath()), UTF_8).replace("\r\n", "\n");
  }

  private String text(Object value) {
    return windowsPaths && value instanceof Path
        ? Tools.windowsPath((Path) value)
        : value.toString();
  }
}
