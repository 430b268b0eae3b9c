package dev.tenon.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads Tenon in a JVM with another Windows profile. Wine overrides that variable from outside. */
public final class InProfile {
  private InProfile() {}

  /** Takes the profile's folder, URL-encoded, and the temporary folder. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path profile = Files.createDirectories(Path.of(URLDecoder.decode(arguments[0], UTF_8)));
    ProcessBuilder jvm =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Duser.home=" + profile.resolveSibling("absent"),
            "-Djava.io.tmpdir=" + arguments[1],
            "-cp",
            System.getProperty("java.class.path"),
            Script.class.getName(),
            "add",
            "path");
    jvm.environment().put("LOCALAPPDATA", profile.toString());
    System.exit(jvm.inheritIO().start().waitFor());
  }
}
