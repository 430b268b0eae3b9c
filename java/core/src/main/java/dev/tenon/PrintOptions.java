package dev.tenon;

/**
 * How a tensor prints, for {@link Tensor#toString(PrintOptions)} and {@link Tenon#setPrintOptions}.
 * Immutable.
 */
public final class PrintOptions {
  private static final PrintOptions DEFAULTS = new PrintOptions(8, 75, 1000);

  /** Far more digits than identify any double. */
  private static final int MOST_DIGITS = 100;

  static volatile PrintOptions current = DEFAULTS;

  final int precision;
  final int width;
  final int threshold;

  private PrintOptions(int precision, int width, int threshold) {
    this.precision = precision;
    this.width = width;
    this.threshold = threshold;
  }

  /** Returns NumPy's defaults: a precision of 8, a width of 75 and a threshold of 1000. */
  public static PrintOptions defaults() {
    return DEFAULTS;
  }

  /** Sets the most digits after the point, from 0 to 100. */
  public PrintOptions precision(int digits) {
    return new PrintOptions(within("precision", digits, 0, MOST_DIGITS), width, threshold);
  }

  /** Sets the number of characters after which a row goes on in the next line. */
  public PrintOptions width(int characters) {
    return new PrintOptions(
        precision, within("width", characters, 1, Integer.MAX_VALUE), threshold);
  }

  /** Sets the most elements of a tensor that prints whole. A larger one shows its edges. */
  public PrintOptions threshold(int elements) {
    return new PrintOptions(precision, width, within("threshold", elements, 0, Integer.MAX_VALUE));
  }

  @Override
  public String toString() {
    return "PrintOptions(precision="
        + precision
        + ", width="
        + width
        + ", threshold="
        + threshold
        + ")";
  }

  private static int within(String option, int value, int least, int most) {
    if (value < least || value > most) {
      String bound = value < least ? "at least " + least : "at most " + most;
      throw new IllegalArgumentException(option + ": must be " + bound + ", not " + value);
    }
    return value;
  }
}
