package dev.tenon;

/** The direction of a sort. NaN counts as the greatest value. */
public enum Order {
  /** The least first. */
  ASCENDING,
  /** The greatest first. */
  DESCENDING
}
