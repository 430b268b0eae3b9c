package dev.tenon.agenttest;

import java.util.concurrent.Semaphore;

/** A loader whose second try succeeds, and returns, just as the agent asks where it is. */
final class SlowLoader extends Thread {
  private final Semaphore asked = new Semaphore(0);
  private final Semaphore returned = new Semaphore(0);
  private final String name;
  private final String path;

  SlowLoader(String name, String path) {
    this.name = name;
    this.path = path;
  }

  @Override
  public void run() {
    try {
      load();
    } finally {
      returned.release();
    }
  }

  private void load() {
    try {
      System.loadLibrary(name);
    } catch (UnsatisfiedLinkError e) {
      asked.acquireUninterruptibly();
      System.load(path);
    }
  }

  @Override
  public StackTraceElement[] getStackTrace() {
    asked.release();
    returned.acquireUninterruptibly();
    returned.release();
    return super.getStackTrace();
  }
}
