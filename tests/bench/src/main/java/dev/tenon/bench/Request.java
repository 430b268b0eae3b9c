package dev.tenon.bench;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A line from the driver, filled in by Gson. Each kind of request sets only its own fields. */
final class Request {
  String ask = "";

  String op = "";
  List<Input> inputs = List.of();
  double[] numbers = {};
  @Nullable String model;
  @Nullable String result;

  /** How many sets of inputs to load, for threads that share none. */
  int copies = 1;

  double warmUp;
  double seconds;
  int samples;
  int threads = 1;
  boolean jmh;

  static final class Input {
    String file = "";
    String dtype = "";
    String view = "";
  }
}
