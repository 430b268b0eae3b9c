package dev.tenon;

import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.load.NativeLoader;
import java.math.BigInteger;
import java.util.Locale;

/** The type of a tensor's elements. Later versions may add members, at the end. */
public enum DType {
  /** True or false, in one byte. */
  BOOL(1),
  /** A signed 8-bit integer. */
  INT8(1),
  /** A signed 16-bit integer. */
  INT16(2),
  /** A signed 32-bit integer. */
  INT32(4),
  /** A signed 64-bit integer. */
  INT64(8),
  /** An unsigned 8-bit integer. */
  UINT8(1),
  /** An unsigned 16-bit integer. */
  UINT16(2),
  /** An unsigned 32-bit integer. */
  UINT32(4),
  /** An unsigned 64-bit integer. */
  UINT64(8),
  /** An IEEE 754 half-precision float, computed in {@link #FLOAT32}. */
  FLOAT16(2),
  /** The upper half of a {@link #FLOAT32}, in which it is computed. */
  BFLOAT16(2),
  /** Java's {@code float}. */
  FLOAT32(4),
  /** Java's {@code double}. */
  FLOAT64(8);

  private static final DType[] BY_CODE = values();

  private final int byteSize;

  DType(int byteSize) {
    this.byteSize = byteSize;
  }

  static DType fromCode(int code) {
    return BY_CODE[code];
  }

  /** The number by which the library knows this dtype. */
  @SuppressWarnings("EnumOrdinal") // A test holds the order against the library's.
  int code() {
    return ordinal();
  }

  /** Returns the number of bytes in one element. */
  public int byteSize() {
    return byteSize;
  }

  /** Returns whether this is one of the four float types. */
  public boolean isFloating() {
    return name().contains("FLOAT");
  }

  /** Returns whether this is a signed or an unsigned integer type. */
  public boolean isIntegral() {
    return name().contains("INT");
  }

  /** Returns whether this is an unsigned integer type. */
  public boolean isUnsigned() {
    return name().startsWith("UINT");
  }

  /**
   * Returns whether this dtype is of a kind that the array API standard names: {@code "bool"},
   * {@code "signed integer"}, {@code "unsigned integer"}, {@code "integral"}, {@code "real
   * floating"}, {@code "complex floating"} or {@code "numeric"}.
   */
  public boolean isdtype(String kind) {
    switch (Checks.given(kind, "isdtype", "the kind")) {
      case "bool":
        return this == BOOL;
      case "signed integer":
        return isIntegral() && !isUnsigned();
      case "unsigned integer":
        return isUnsigned();
      case "integral":
        return isIntegral();
      case "real floating":
        return isFloating();
      case "complex floating":
        return false;
      case "numeric":
        return this != BOOL;
      default:
        throw new IllegalArgumentException("isdtype: \"" + kind + "\" is no kind of dtype");
    }
  }

  /** Returns whether promotion takes this dtype to {@code target}: NumPy's safe casting. */
  public boolean canCast(DType target) {
    return resultType(this, Checks.given(target, "canCast", "the target")) == target;
  }

  /** Returns the dtype to which these promote, by NumPy 2's rules. */
  public static DType resultType(DType... dtypes) {
    if (Checks.given(dtypes, "resultType", "the array of dtypes").length == 0) {
      throw new IllegalArgumentException("resultType: needs at least one dtype");
    }
    NativeLoader.ensureLoaded();
    int result = BOOL.code();
    // Floats first, as in NumPy: int8, uint8 and float16 give float16 in any order.
    for (boolean floats : new boolean[] {true, false}) {
      for (DType dtype : dtypes) {
        if (Checks.given(dtype, "resultType", "a dtype").isFloating() == floats) {
          result = TensorNatives.promote(result, dtype.code());
        }
      }
    }
    return fromCode(result);
  }

  /** Returns the limits of a float type. */
  public FloatInfo finfo() {
    switch (this) {
      case FLOAT16:
        return new FloatInfo(16, 10, 15);
      case BFLOAT16:
        return new FloatInfo(16, 7, 127);
      case FLOAT32:
        return new FloatInfo(32, 23, 127);
      case FLOAT64:
        return new FloatInfo(64, 52, 1023);
      default:
        throw new IllegalArgumentException("finfo: " + this + " is not a float type");
    }
  }

  /** Returns the limits of an integer type. */
  public IntegerInfo iinfo() {
    if (!isIntegral()) {
      throw new IllegalArgumentException("iinfo: " + this + " is not an integer type");
    }
    return new IntegerInfo(Byte.SIZE * byteSize, !isUnsigned());
  }

  /** Returns NumPy's name for this dtype, such as {@code float32}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The limits of a float type. */
  public static final class FloatInfo {
    private final int bits;
    private final int fractionBits;
    private final int maxExponent;

    private FloatInfo(int bits, int fractionBits, int maxExponent) {
      this.bits = bits;
      this.fractionBits = fractionBits;
      this.maxExponent = maxExponent;
    }

    /** Returns the number of bits in one element. */
    public int bits() {
      return bits;
    }

    /** Returns the distance from 1 to the next greater value. */
    public double eps() {
      return Math.scalb(1.0, -fractionBits);
    }

    /** Returns the greatest finite value. */
    public double max() {
      return Math.scalb(2 - eps(), maxExponent);
    }

    /** Returns the least finite value, which is negative. */
    public double min() {
      return -max();
    }

    /** Returns the least positive value that has full precision. */
    public double smallestNormal() {
      return Math.scalb(1.0, 1 - maxExponent);
    }
  }

  /** The limits of an integer type. */
  public static final class IntegerInfo {
    private final int bits;
    private final boolean signed;

    private IntegerInfo(int bits, boolean signed) {
      this.bits = bits;
      this.signed = signed;
    }

    /** Returns the number of bits in one element. */
    public int bits() {
      return bits;
    }

    /** Returns the greatest value, which for {@code uint64} is beyond a {@code long}. */
    public BigInteger max() {
      return BigInteger.ONE.shiftLeft(signed ? bits - 1 : bits).subtract(BigInteger.ONE);
    }

    /** Returns the least value. */
    public BigInteger min() {
      return signed ? max().not() : BigInteger.ZERO;
    }
  }
}
