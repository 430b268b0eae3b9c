package dev.tenon.testing;

import java.util.List;

/** How a child process ended, and what it printed. Lines end in a bare line feed. */
public final class Outcome {
  private final List<String> command;
  private final int status;
  private final String out;
  private final String err;

  Outcome(List<String> command, int status, String out, String err) {
    this.command = command;
    this.status = status;
    this.out = out;
    this.err = err;
  }

  public int status() {
    return status;
  }

  public String out() {
    return out;
  }

  public String err() {
    return err;
  }

  /** Fails, showing everything that the child printed, unless it ended with this status. */
  public Outcome expectStatus(int expected) {
    if (status != expected) {
      throw new AssertionError("expected exit status " + expected + " from " + this);
    }
    return this;
  }

  public Outcome expectSuccess() {
    return expectStatus(0);
  }

  @Override
  public String toString() {
    return String.join(" ", command)
        + "\nexit status "
        + status
        + "\n--- out\n"
        + out
        + "--- err\n"
        + err;
  }
}
