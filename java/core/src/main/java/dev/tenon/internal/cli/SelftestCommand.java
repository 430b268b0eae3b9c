package dev.tenon.internal.cli;

/** The {@code selftest} command. */
public final class SelftestCommand implements Command {
  /** Makes the command. */
  public SelftestCommand() {}

  @Override
  public String name() {
    return "selftest";
  }

  @Override
  public String summary() {
    return "check each device's results against the CPU's";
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
