package dev.tenon.internal.jni;

/** The native methods of {@code gradients.rs}. Each array of longs is of tensors, unless told. */
public final class GradNatives extends Natives {
  private GradNatives() {}

  /** Returns the handle of a new tape, which records until {@link #stop}. */
  public static native long start(long[] parameters);

  /** Returns a number that no other tape has. */
  public static native long level(long tape);

  /** Returns, once, the parameters as the function must get them. */
  public static native long[] traced(long tape);

  /** Returns the outputs, as plain values to this tape. */
  public static native long[] stop(long tape, long[] outputs);

  /**
   * Returns the handle of a backward pass. {@code given} has a 1 for each output that has a
   * cotangent. The last pass frees what it has passed.
   */
  public static native long pass(
      long tape, int[] given, long[] cotangents, boolean isLast, String op);

  /**
   * Goes on to the next rule of the caller's, and returns its number and then a 1 or a 0 for
   * whether each input wants a gradient, and each output has a cotangent. At the end it returns -1,
   * and then whether a gradient came to each parameter.
   */
  public static native long[] advance(long pass);

  /** Returns, once, that rule's inputs, outputs and cotangents; or at the end the gradients. */
  public static native long[] results(long pass);

  /** Takes what the rule gave. {@code given} has a 1 for each input that has a gradient. */
  public static native void answer(long pass, int[] given, long[] gradients);

  /** Returns the levels of the tapes that are recording any of these. */
  public static native long[] levels(long[] tensors);

  /** Returns the outputs, as depending on the inputs by the rule of this number. */
  public static native long[] withRule(long rule, long[] inputs, long[] outputs, String op);

  /**
   * Takes each parameter with its two means, and the bits of AdamW's options. Returns 0 if they are
   * left as they were. Else each id has given way to its {@link #successor}.
   */
  public static native int adamWInPlace(long[] state, long[] gradients, long step, long[] options);

  /** Returns the id that a tensor will have once it is overwritten. */
  public static native long successor(long id);
}
