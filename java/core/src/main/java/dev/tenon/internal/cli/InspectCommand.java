package dev.tenon.internal.cli;

/** The {@code inspect} command. */
public final class InspectCommand implements Command {
  /** Makes the command. */
  public InspectCommand() {}

  @Override
  public String name() {
    return "inspect";
  }

  @Override
  public String summary() {
    return "list the tensors in a file";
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
