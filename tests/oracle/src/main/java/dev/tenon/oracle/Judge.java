package dev.tenon.oracle;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.tenon.DType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** Holds a result against what is wanted of it, and throws {@link AssertionError} if it differs. */
final class Judge {
  private final ByteBuffer data;
  private final Checksum seen;

  /** Every element that is judged goes into {@code seen}. */
  Judge(ByteBuffer data, Checksum seen) {
    this.data = data;
    this.seen = seen;
  }

  void check(Object result, JsonObject want) {
    if (want.has("text")) {
      String wanted = want.get("text").getAsString();
      String found = result.toString().replaceFirst(", device=[^)]*", "");
      if (!found.equals(wanted)) {
        throw new AssertionError("wanted\n" + wanted + "\nfound\n" + found);
      }
    } else if (want.has("items")) {
      JsonArray wants = want.getAsJsonArray("items");
      List<?> results = (List<?>) result;
      if (results.size() != wants.size()) {
        throw new AssertionError("wanted " + wants.size() + " results, found " + results.size());
      }
      for (int i = 0; i < wants.size(); i++) {
        check(results.get(i), wants.get(i).getAsJsonObject());
      }
    } else {
      Elements wanted = Elements.stored(want.getAsJsonObject("data"), data);
      Elements found = JavaForms.fromForm(result, wanted.dtype);
      seen.update(found.bytes());
      compare(
          wanted,
          found,
          want.has("ulps") ? want.get("ulps").getAsInt() : 0,
          want.has("slack") ? Elements.stored(want.getAsJsonObject("slack"), data) : null,
          want.get("signedZeros").getAsBoolean());
    }
  }

  /** NaNs and infinities must be just where they are wanted, whatever the tolerance. */
  static void compare(
      Elements wanted, Elements found, int ulps, @Nullable Elements slack, boolean signedZeros) {
    if (found.dtype != wanted.dtype || !Arrays.equals(found.shape, wanted.shape)) {
      throw new AssertionError("wanted " + wanted + ", found " + found);
    }
    if (found.bytes().equals(wanted.bytes())) {
      return;
    }
    compareParts(wanted.parts(), found.parts(), ulps, slack, signedZeros);
  }

  private static void compareParts(
      Elements wanted, Elements found, int ulps, @Nullable Elements slack, boolean signedZeros) {
    DType.FloatInfo limits = wanted.dtype.isFloating() ? wanted.dtype.finfo() : null;
    int count = wanted.count();
    int sharingSlack = slack == null ? 1 : count / slack.count();
    int wrong = 0;
    int worst = -1;
    double worstExcess = 0;
    for (int i = 0; i < count; i++) {
      if (wanted.bits(i) != found.bits(i)) {
        double allowed = slack == null ? 0 : slack.value(i / sharingSlack);
        allowed += limits == null ? 0 : ulps * ulp(wanted.value(i), limits);
        double excess = excess(wanted.value(i), found.value(i), allowed, signedZeros);
        if (excess > 1) {
          wrong++;
          worst = excess > worstExcess ? i : worst;
          worstExcess = Math.max(excess, worstExcess);
        }
      }
    }
    if (wrong > 0) {
      throw new AssertionError(
          String.format(
              Locale.ROOT,
              "%d of %d differ; at %d wanted %s, found %s (%.3g times the tolerance)",
              wrong,
              count,
              worst,
              wanted.text(worst),
              found.text(worst),
              worstExcess));
    }
  }

  /** The error as a multiple of what is allowed, for two values whose bits differ. */
  private static double excess(double wanted, double found, double allowed, boolean signedZeros) {
    if (Double.isNaN(wanted) && Double.isNaN(found)) {
      return 0;
    } else if (wanted == 0 && found == 0) {
      return signedZeros ? Double.POSITIVE_INFINITY : 0;
    } else if (!Double.isFinite(wanted) || !Double.isFinite(found) || allowed == 0) {
      return Double.POSITIVE_INFINITY;
    }
    return Math.abs(found - wanted) / allowed;
  }

  private static double ulp(double value, DType.FloatInfo limits) {
    int exponent = Math.getExponent(Math.max(Math.abs(value), limits.smallestNormal()));
    return Math.scalb(limits.eps(), exponent);
  }
}
