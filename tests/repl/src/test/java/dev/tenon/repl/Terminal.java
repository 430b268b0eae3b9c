package dev.tenon.repl;

import dev.tenon.testing.Child;
import dev.tenon.testing.Tools;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A program in a real terminal, on a tmux server of its own. */
final class Terminal implements AutoCloseable {
  /** Only a hang should reach this. */
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final Path socket;
  private int seen;

  Terminal(Path folder, List<String> command) {
    socket = folder.resolve("tmux");
    tmux("-f", "/dev/null", "new-session", "-d", "-x", 120, "-y", 500)
        .args("sh", "-c", "trap : INT; \"$@\"; echo \"ended with $?\"; read line", "sh")
        .args(command.toArray())
        .run()
        .expectSuccess();
  }

  /** Types a line. */
  Terminal enter(String line) {
    return type(line).press("Enter");
  }

  Terminal type(String text) {
    // tmux would take a final semicolon for the end of its command.
    tmux("send-keys", "-l", "--", text.replaceAll(";$", "\\\\;")).run().expectSuccess();
    return this;
  }

  Terminal press(String key) {
    tmux("send-keys", key).run().expectSuccess();
    return this;
  }

  /** Waits until the screen shows a match after the previous one. */
  Terminal await(String regex) throws InterruptedException {
    Instant limit = Instant.now().plus(PATIENCE);
    while (true) {
      String screen = tmux("capture-pane", "-p").run().expectSuccess().out();
      Matcher matcher = Pattern.compile(regex, Pattern.MULTILINE | Pattern.DOTALL).matcher(screen);
      if (seen <= screen.length() && matcher.find(seen)) {
        seen = matcher.start() + 1;
        return this;
      } else if (screen.contains("ended with") || Instant.now().isAfter(limit)) {
        throw new AssertionError("expected " + regex + " on the screen:\n" + screen.strip());
      }
      Thread.sleep(200);
    }
  }

  @Override
  public void close() {
    tmux("kill-server").run();
  }

  private Child tmux(Object... arguments) {
    return Child.command(Tools.program("tmux"), "-S", socket).unsetEnv("TMUX").args(arguments);
  }
}
