package dev.tenon.examples;

import dev.tenon.DType;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Square images and their digits, from lines of pixels that each end in the label. */
final class DigitFile {
  private static final int LEAST_SIDE = 4;
  private static final int LEAST_IMAGES = 10;

  /** {@code [count, 1, side, side]}, scaled so that the brightest pixel is 1. */
  final Tensor images;

  final Tensor labels;

  DigitFile(Path file) throws IOException {
    List<String> lines = InputFiles.lines(file);
    List<float[]> rows = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      if (!lines.get(i).isBlank()) {
        rows.add(
            row(file + ": line " + (i + 1), lines.get(i), rows.isEmpty() ? 0 : rows.get(0).length));
      }
    }
    if (rows.size() < LEAST_IMAGES) {
      throw new IOException(file + ": has " + rows.size() + " images, but needs " + LEAST_IMAGES);
    }
    Tensor table = Tensor.fromNested(rows.toArray(new float[0][]));
    Tensor pixels = table.slice(1, 0, -1);
    long side = Math.round(Math.sqrt((double) pixels.size(1)));
    images = pixels.divide(pixels.abs().max().maximum(1e-6)).reshape(-1, 1, side, side);
    labels = table.slice(1, -1, table.size(1)).flatten().astype(DType.INT64);
  }

  private static float[] row(String where, String line, int length) throws IOException {
    String[] fields = line.split(",", -1);
    double side = Math.sqrt(fields.length - 1);
    if (side < LEAST_SIDE || side != Math.rint(side) || (length > 0 && fields.length != length)) {
      String wanted = length > 0 ? "as many as the first" : "a square of pixels and a label";
      throw new IOException(
          where + " has " + fields.length + " fields between commas, but needs " + wanted);
    }
    float[] row = new float[fields.length];
    for (int i = 0; i < row.length; i++) {
      try {
        row[i] = Float.parseFloat(fields[i]);
      } catch (NumberFormatException e) {
        row[i] = Float.NaN;
      }
      if (!Float.isFinite(row[i])) {
        throw new IOException(where + " has '" + fields[i] + "', which is not a number");
      }
    }
    float label = row[row.length - 1];
    if (label < 0 || label > 9 || label != Math.rint(label)) {
      throw new IOException(where + " ends in " + label + ", but the label must be a digit");
    }
    return row;
  }
}
