package dev.tenon.internal.explain;

import dev.tenon.internal.cli.Command;
import dev.tenon.internal.cli.Invocation;
import dev.tenon.internal.cli.UsageException;

/** The {@code explain} command. */
public final class ExplainCommand implements Command {
  /** Makes the command. */
  public ExplainCommand() {}

  @Override
  public String name() {
    return "explain";
  }

  @Override
  public String summary() {
    return "say why a native library won't load";
  }

  @Override
  public String usage() {
    return "[--json]";
  }

  @Override
  public int run(Invocation invocation) throws UsageException {
    throw new UsageException("this build does not have the command");
  }
}
