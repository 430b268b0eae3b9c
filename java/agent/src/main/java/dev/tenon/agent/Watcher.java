package dev.tenon.agent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.tenon.Report;
import java.lang.reflect.Method;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The agent's one thread. All diagnosis runs on it, so an application's thread never takes one of
 * Tenon's locks while it holds one of its own. It sleeps while no failure is open.
 */
final class Watcher extends Thread {
  private static final String EXIT = "exit";
  private static final int LAST_SHUTDOWN_SLOT = 9;
  private static final int MOST_EVENTS = 1000;
  private static final long LONGEST_WAIT_SECONDS = 10;

  /** By then a throwable is complete, and most loaders have tried their next way. */
  private static final long DELAY_MILLIS = 200;

  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>(MOST_EVENTS);
  private final AtomicInteger waiting = new AtomicInteger();
  private final Output output;

  Watcher(Output output) {
    super(null, null, "tenon-agent", 0, false);
    this.output = output;
    setDaemon(true);
    setContextClassLoader(null);
  }

  /**
   * Also asks to be told of the JVM's end. The JDK's own kind of hook runs after the application's,
   * which may load libraries too, and may be added while those run.
   */
  void begin() throws ReflectiveOperationException {
    start();
    Method add =
        Class.forName("java.lang.Shutdown")
            .getDeclaredMethod("add", int.class, boolean.class, Runnable.class);
    add.setAccessible(true);
    Runnable atExit =
        new Runnable() {
          @Override
          public void run() {
            await(new Event(EXIT, "", null));
          }
        };
    add.invoke(null, LAST_SHUTDOWN_SLOT, true, atExit);
  }

  /**
   * Notes a throwable or a success. A flood of other throwables leaves room for those of a load.
   */
  void tell(Event event) {
    boolean isOfLoad = event.subject instanceof String || event.subject instanceof LinkageError;
    if (isOfLoad || events.size() < MOST_EVENTS / 2) {
      boolean unused = events.offer(event);
    }
  }

  /** If a failed load names a file, holds the thread until that is examined: loaders delete it. */
  void failed(Throwable error, @Nullable Report refusal) {
    if (error instanceof UnsatisfiedLinkError
        && (refusal != null || !String.valueOf(error.getMessage()).startsWith("no "))) {
      await(new Event(Hooks.FAILED, error, refusal));
    }
  }

  private void await(Event event) {
    boolean wasInterrupted = Thread.interrupted();
    waiting.incrementAndGet();
    try {
      if (events.offer(event)) {
        LockSupport.unpark(this);
        boolean unused = event.handled.await(LONGEST_WAIT_SECONDS, SECONDS);
      }
    } catch (InterruptedException e) {
      wasInterrupted = true;
    } finally {
      waiting.decrementAndGet();
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  @SuppressWarnings("EmptyCatch")
  public void run() {
    OpenFailures open = new OpenFailures(output);
    while (true) {
      try {
        Event event = open.isEmpty() ? events.take() : events.poll(DELAY_MILLIS, MILLISECONDS);
        if (event != null) {
          handle(event, open);
        }
        if (events.isEmpty()) {
          open.reportSettled(DELAY_MILLIS, () -> !events.isEmpty());
        }
      } catch (Throwable ignored) {
        // The application may interrupt any thread, and its throwables' methods may throw.
      }
    }
  }

  private void handle(Event event, OpenFailures open) {
    try {
      while (event.ageMillis() < DELAY_MILLIS && waiting.get() == 0 && !interrupted()) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(DELAY_MILLIS - event.ageMillis()));
      }
      if (event.kind.equals(Hooks.MADE) || event.kind.equals(Hooks.ESCAPED)) {
        open.add(new Attempt(event));
      } else if (event.kind.equals(Hooks.LOADED)) {
        open.succeed(event);
      } else if (event.kind.equals(Hooks.FAILED)) {
        open.examine(event);
      } else {
        open.reportAll();
      }
    } finally {
      event.handled.countDown();
    }
  }
}
