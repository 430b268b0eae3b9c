package dev.tenon.gradle;

import java.util.List;
import java.util.stream.Stream;

/** What tools that plug into javac need. */
public final class Javac {
  /** Opens the compiler to Error Prone and google-java-format, in a JVM tuned for short runs. */
  public static final List<String> TOOL_JVM_ARGS =
      Stream.concat(
              Stream.of(
                      "api",
                      "code",
                      "comp",
                      "file",
                      "main",
                      "model",
                      "parser",
                      "processing",
                      "tree",
                      "util")
                  .map(
                      name ->
                          "--add-opens=jdk.compiler/com.sun.tools.javac." + name + "=ALL-UNNAMED"),
              Stream.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"))
          .toList();

  private Javac() {}
}
