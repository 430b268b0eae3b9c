package dev.tenon.internal.doctor;

import dev.tenon.internal.cli.Command;
import dev.tenon.internal.cli.Invocation;
import dev.tenon.internal.cli.UsageException;

/** The {@code doctor} command. */
public final class DoctorCommand implements Command {
  /** Makes the command. */
  public DoctorCommand() {}

  @Override
  public String name() {
    return "doctor";
  }

  @Override
  public String summary() {
    return "check this machine: JVM, native library, driver and CUDA";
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
