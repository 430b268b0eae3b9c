package dev.tenon.internal.memory;

import dev.tenon.internal.jni.TensorNatives;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Owns one entry of the library's handle table. It refers to its tensor weakly, so a scope can list
 * it without keeping the tensor alive, and it is freed when the tensor is collected.
 */
public final class Handle extends WeakReference<Object> {
  /** The id of a closed tensor, which the library answers with the right exception. */
  public static final long CLOSED = 0;

  /** The id passed for a null tensor, likewise. */
  public static final long NULL = -1;

  /** The scope that will free this, if any. Only that scope's thread changes it. */
  public @Nullable Object scope;

  /** Where this was made and freed, if that is recorded. */
  public final @Nullable Trace trace = Trace.start();

  /** Whether an optimizer's step in place closed this. */
  public boolean wasStepped;

  // Not volatile: the library refuses an id that a racing thread has just freed.
  long id;

  /** What the library said of the tensor as it was freed, with each bit flipped if by a scope. */
  private long summary;

  private Handle(Object tensor, long id) {
    super(tensor, Reaper.QUEUE);
    this.id = id;
  }

  /** Takes over {@code id} on behalf of {@code tensor}. */
  public static Handle track(Object tensor, long id) {
    Handle handle = new Handle(tensor, id);
    int excess = Stripe.ofThisThread().add(handle);
    Reaper.ensureRunning();
    if (excess > 0) {
      Collector.collectHandles(excess);
    }
    return handle;
  }

  /** Returns the id to pass to the library, or {@link #CLOSED}. */
  public long id() {
    return id;
  }

  /** Takes over an id, in place of the {@link #NULL} that it was made with. */
  public void settle(long id) {
    this.id = id;
  }

  /** Gives this to {@code owner} if no scope has it, and returns whether it did. */
  public synchronized boolean claim(Object owner) {
    if (scope != null) {
      return false;
    }
    scope = owner;
    return true;
  }

  /** Returns the library's summary of the freed tensor, or 0. */
  public long summary() {
    return summary < 0 ? ~summary : summary;
  }

  /** Returns whether a scope freed the entry. */
  public boolean wasFreedByScope() {
    return summary < 0;
  }

  /** Frees the entry, unless that has been done. Any thread may call this. */
  public void free() {
    free(0);
  }

  /** As {@link #free()}, on behalf of a scope. */
  public void freeWithScope() {
    free(-1);
  }

  /** It takes no lock: if threads race to free an id, the library heeds only the first. */
  private void free(long flippedBits) {
    long freed = id;
    if (freed == CLOSED) {
      return;
    }
    summary = flippedBits;
    id = CLOSED;
    summary = TensorNatives.free(freed) ^ flippedBits;
    if (trace != null) {
      trace.close();
    }
  }
}
