package dev.tenon.internal.jni;

import org.jspecify.annotations.Nullable;

/** The native methods of {@code fusion.rs}. Inputs and results are the ids of tensors. */
public final class FusedNatives extends Natives {
  /** The function has not been traced for these inputs. */
  public static final long TRACE = 0;

  /** The function itself must be called. */
  public static final long CALL = 1;

  /** There is a plan, but an input is being differentiated. */
  public static final long RUN_WITH_RULE = 2;

  private FusedNatives() {}

  /** Returns the handle of an empty set of plans. */
  public static native long create();

  /** As {@link #run}, for one result of up to four inputs, with no draws. 0 stands for null. */
  public static native long runForOne(long plans, int count, long a, long b, long c, long d);

  /** Returns the results, or null if no plan can give them as the call stands. */
  public static native long @Nullable [] run(long plans, long[] inputs, long[] streams);

  /**
   * Returns one of the constants here. Or else it returns a greater number, and then the source of
   * each stream that {@link #run} needs.
   */
  public static native long[] way(long plans, long[] inputs);

  /** Returns the handle of a trace, which goes on until it is learnt or freed. */
  public static native long start(long[] inputs);

  /** Returns the inputs as the function must get them. */
  public static native long[] traced(long trace);

  /** Returns the stream that stands for the function's first draw. The next ones follow it. */
  public static native long firstStream(long trace);

  /** Keeps the trace's plan, or else that the function must be called. */
  public static native void learn(long plans, long trace, long[] results, long[] sources);
}
