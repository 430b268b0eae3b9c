package dev.tenon.loading;

import static org.assertj.core.api.Assertions.assertThat;

import org.assertj.core.api.AbstractStringAssert;

/** A NativeLoadError, as {@link Script} printed it. */
record Failure(String cause, String message) {
  static Failure parse(String line) {
    assertThat(line).startsWith("failed\t");
    String[] parts = line.split("\t", 3);
    return new Failure(parts[1], parts[2].replace('\t', '\n'));
  }

  /** Checks the code, and goes on to the rest of the first line. */
  AbstractStringAssert<?> assertFirstLine(String code) {
    String first = message.lines().findFirst().orElseThrow();
    String suffix = " [" + code + "]";
    assertThat(first).as(message).endsWith(suffix);
    return assertThat(first.substring(0, first.length() - suffix.length()));
  }
}
