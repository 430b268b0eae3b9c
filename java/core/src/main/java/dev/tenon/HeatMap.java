package dev.tenon;

import java.util.Arrays;

/** Colours the elements of a matrix. Its caller has a scope open for the temporaries. */
final class HeatMap {
  private static final String OP = "Images.heatMap";
  private static final int SIDE = 512;

  /** Evenly spaced colours of matplotlib's viridis, which is in the public domain. */
  private static final int[] VIRIDIS = {
    0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725
  };

  private static final int LEVELS = 256;
  private static final int GREY = 0xbf;

  private HeatMap() {}

  static Tensor of(Tensor values) {
    Tensor matrix = matrix(values);
    Tensor finite = matrix.isfinite().where(matrix, matrix.scalarLike(Double.NaN));
    return colored(matrix, finite.nanmin().doubleValue(), finite.nanmax().doubleValue());
  }

  static Tensor of(Tensor values, double low, double high) {
    if (!(Double.isFinite(low) && Double.isFinite(high) && low < high)) {
      throw new IllegalArgumentException(
          OP + ": the range must be finite and ascending, not from " + low + " to " + high);
    }
    return colored(matrix(values), low, high);
  }

  private static Tensor matrix(Tensor values) {
    int rank = Operands.live(OP, values, "the tensor").ndim();
    if (rank < 1 || rank > 2 || values.size() == 0 || values.dtype().isComplex()) {
      throw new IllegalArgumentException(
          (OP + ": needs a matrix or a vector with real elements, not ")
              + (values.dtype() + Arrays.toString(values.shape())));
    }
    return values.to(Device.cpu()).astype(DType.FLOAT64).reshape(-1, values.size(-1));
  }

  /** The bounds are equal for a constant matrix, and NaN for one with nothing finite. */
  private static Tensor colored(Tensor matrix, double low, double high) {
    // Halves, so that the width of the range can't overflow.
    double start = Double.isNaN(low) ? 0 : low / 2;
    double width = high / 2 > start ? high / 2 - start : 1;
    Tensor shares = matrix.divide(2).subtract(start).divide(width).clip(0.0, 1.0);
    Tensor levels = shares.multiply(LEVELS - 1).round().nanToNum(LEVELS, 0, 0);
    long cell = Math.max(1, SIDE / Math.max(matrix.size(0), matrix.size(1)));
    return palette().take(levels.astype(DType.INT32).repeat(cell, 0).repeat(cell, 1), 0);
  }

  /** A row for each level, and a last one for NaN. */
  private static Tensor palette() {
    double[] colors = new double[(LEVELS + 1) * 3];
    Arrays.fill(colors, GREY);
    for (int level = 0; level < LEVELS; level++) {
      double place = level * (VIRIDIS.length - 1.0) / (LEVELS - 1);
      int below = Math.min((int) place, VIRIDIS.length - 2);
      for (int channel = 0; channel < 3; channel++) {
        int from = (VIRIDIS[below] >> (16 - 8 * channel)) & 0xff;
        int to = (VIRIDIS[below + 1] >> (16 - 8 * channel)) & 0xff;
        colors[level * 3 + channel] = Math.rint(from + (to - from) * (place - below));
      }
    }
    return Tensor.of(colors, DType.UINT8, LEVELS + 1, 3);
  }
}
