package dev.tenon.internal.command;

import dev.tenon.Report;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A command's arguments and streams. Take the flags and options first, and the operands last. */
public final class Invocation {
  private final List<String> unread;
  private final List<String> afterDashes;
  private final InputStream in;
  private final PrintStream out;
  private final boolean json;

  public Invocation(List<String> arguments, InputStream in, PrintStream out) {
    int dashes = arguments.indexOf("--");
    this.unread = new ArrayList<>(dashes < 0 ? arguments : arguments.subList(0, dashes));
    this.afterDashes = dashes < 0 ? List.of() : arguments.subList(dashes + 1, arguments.size());
    this.in = in;
    this.out = out;
    this.json = flag("--json");
  }

  /** Takes a flag such as {@code --all}, and returns whether it was given. */
  public boolean flag(String name) {
    return unread.removeIf(name::equals);
  }

  /** Takes each {@code --name VALUE} or {@code --name=VALUE}, and returns the values in order. */
  public List<String> options(String name) throws UsageException {
    List<String> values = new ArrayList<>();
    int at = 0;
    while (at < unread.size()) {
      if (unread.get(at).startsWith(name + "=")) {
        values.add(unread.remove(at).substring(name.length() + 1));
      } else if (unread.get(at).equals(name)) {
        unread.remove(at);
        if (at == unread.size() || unread.get(at).startsWith("--")) {
          throw new UsageException(name + " needs a value");
        }
        values.add(unread.remove(at));
      } else {
        at++;
      }
    }
    return values;
  }

  /** Returns what is left, refusing unknown options and a count outside {@code min..max}. */
  public List<String> operands(int min, int max) throws UsageException {
    for (String argument : unread) {
      if (argument.startsWith("-") && argument.length() > 1) {
        throw new UsageException("unknown option " + argument);
      }
    }
    List<String> operands = new ArrayList<>(unread);
    operands.addAll(afterDashes);
    if (operands.size() < min) {
      throw new UsageException("an argument is missing");
    } else if (operands.size() > max) {
      throw new UsageException("unexpected argument " + operands.get(max));
    }
    return operands;
  }

  /** Reads an argument as a path. */
  public static Path path(String argument) throws UsageException {
    try {
      return Path.of(argument);
    } catch (InvalidPathException e) {
      throw new UsageException(argument + " is not a path: " + e.getReason());
    }
  }

  /** Returns whether {@code --json} was given. */
  public boolean json() {
    return json;
  }

  /** Returns standard input. */
  public InputStream in() {
    return in;
  }

  /** Returns standard output. */
  public PrintStream out() {
    return out;
  }

  /** Returns whether {@code --json} was given. */
  public boolean wantsJson() {
    return json;
  }

  /** Prints a report as text or JSON, and returns its exit status: 1 if it has an error, else 0. */
  public int print(Report report) {
    out.println(json ? report.toJson() : report.toString());
    return report.hasErrors() ? 1 : 0;
  }
}
