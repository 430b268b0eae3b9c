package dev.tenon;

/**
 * A device has no room for a tensor, even after Tenon has freed its pool and collected forgotten
 * tensors. Nothing is harmed: close some tensors, or raise {@code tenon.memory.max}, and go on.
 */
public final class TensorMemoryException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * The size of the request.
   *
   * @serial
   */
  private final long wanted;

  /**
   * The bytes in live tensors.
   *
   * @serial
   */
  private final long held;

  /**
   * The limit.
   *
   * @serial
   */
  private final long allowed;

  /** Makes an exception from its message and three byte counts. */
  public TensorMemoryException(String message, long wanted, long held, long allowed) {
    super(message);
    this.wanted = wanted;
    this.held = held;
    this.allowed = allowed;
  }

  /** Returns the size of the request that failed. */
  public long bytesWanted() {
    return wanted;
  }

  /** Returns the bytes that live tensors held on the device at that moment. */
  public long bytesHeld() {
    return held;
  }

  /** Returns the device's limit. */
  public long bytesAllowed() {
    return allowed;
  }
}
