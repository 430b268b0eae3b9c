package dev.tenon.gpu;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects what Tenon logs. */
final class Logged extends Handler {
  private static final Logger LOGGER = Logger.getLogger("dev.tenon");

  private final List<String> messages = new CopyOnWriteArrayList<>();

  private Logged() {}

  static List<String> during(Runnable action) {
    Logged logged = new Logged();
    LOGGER.addHandler(logged);
    try {
      action.run();
    } finally {
      LOGGER.removeHandler(logged);
    }
    return logged.messages;
  }

  @Override
  public void publish(LogRecord record) {
    messages.add(record.getMessage());
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
