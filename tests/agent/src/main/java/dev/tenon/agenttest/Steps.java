package dev.tenon.agenttest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** An application that takes the steps in its arguments, each of the form {@code verb=object}. */
public final class Steps {
  private Steps() {}

  private static native void unlinked();

  /** Swallows every failure to link, except in the step {@code fail}. */
  public static void main(String[] arguments) throws Exception {
    for (String argument : arguments) {
      String[] step = argument.split("=", 2);
      try {
        take(step[0], step[1]);
        System.out.println(step[0] + " done");
      } catch (UnsatisfiedLinkError e) {
        if (step[0].equals("fail")) {
          throw e;
        }
        System.out.println(step[0] + " failed");
      }
    }
  }

  private static void take(String verb, String object) throws Exception {
    switch (verb) {
      case "name":
        System.loadLibrary(object);
        break;
      case "path":
      case "fail":
        System.load(object);
        break;
      case "unpack":
        unpackAndLoad(Path.of(object));
        break;
      case "slowly":
        Thread loader = new SlowLoader("sound", object);
        loader.start();
        loader.join();
        break;
      case "call":
        unlinked();
        break;
      case "sleep":
        Thread.sleep(Long.parseLong(object));
        break;
      case "throw":
        System.err.println(timeExceptions(Integer.parseInt(object)));
        break;
      case "hook":
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.load(object)));
        break;
      case "upload":
        for (int i = 0; i < Integer.parseInt(object); i++) {
          Throwable unused = uploadAlternative();
        }
        break;
      case "halt":
        Runtime.getRuntime().halt(0);
        break;
      default:
        Class.forName(object);
    }
  }

  private static Throwable uploadAlternative() {
    return new Error(new IOException("No space left on device"));
  }

  private static void unpackAndLoad(Path library) throws IOException {
    Path copy = Files.createTempFile("native", ".so");
    try {
      Files.write(copy, Files.readAllBytes(library));
      System.load(copy.toString());
    } finally {
      Files.delete(copy);
    }
  }

  /** Returns the nanoseconds that making an I/O exception takes, at best. */
  private static long timeExceptions(int count) {
    Object[] kept = new Object[64];
    long best = Long.MAX_VALUE;
    for (int round = 0; round < 10; round++) {
      long start = System.nanoTime();
      for (int i = 0; i < count; i++) {
        kept[i % kept.length] = new IOException("Connection reset by peer");
      }
      best = Math.min(best, (System.nanoTime() - start) / count);
    }
    return best;
  }
}
