package dev.tenon;

/** Tenon's own count of one device's memory, at one moment. */
public final class TensorMemory {
  private final long held;
  private final long pooled;
  private final long allowed;
  private final long tensors;

  TensorMemory(long held, long pooled, long allowed, long tensors) {
    this.held = held;
    this.pooled = pooled;
    this.allowed = allowed;
    this.tensors = tensors;
  }

  /** Returns the bytes of the elements of live tensors. Storage that views share counts once. */
  public long bytesHeld() {
    return held;
  }

  /** Returns the bytes that are free and kept for reuse. */
  public long bytesPooled() {
    return pooled;
  }

  /** Returns the limit, which {@code tenon.memory.max} sets. */
  public long bytesAllowed() {
    return allowed;
  }

  /** Returns how many tensors, on all devices, are neither closed nor collected. */
  public long liveTensors() {
    return tensors;
  }

  @Override
  public String toString() {
    return tensors + " tensors; bytes held " + held + ", pooled " + pooled + ", allowed " + allowed;
  }
}
