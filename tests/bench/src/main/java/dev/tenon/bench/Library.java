package dev.tenon.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** A tensor library under test. */
interface Library {
  String about();

  /** The ops that it has. */
  Collection<String> ops();

  Task prepare(Request request) throws IOException;

  /** One op on inputs that are in memory. */
  interface Task {
    /** Computes the result, and frees it. */
    void run();

    /** Computes the result, writes it as npy unless the path is null, and returns its shape. */
    long[] save(@Nullable Path file) throws IOException;

    /** Frees the inputs. */
    void close();
  }
}
