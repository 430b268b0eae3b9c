// Generated from native/tensor/src/table.rs. Do not edit.
package dev.tenon.internal.jni;

/** The position of each op in the op table. */
public final class OpCode {
  private OpCode() {}

  /** The unary ops. */
  public static final class Unary {
    public static final int ABS = 0;
    public static final int CEIL = 1;
    public static final int FLOOR = 2;
    public static final int ROUND = 3;
    public static final int TRUNC = 4;
    public static final int NEGATIVE = 5;
    public static final int POSITIVE = 6;
    public static final int SIGN = 7;
    public static final int RELU = 8;
    public static final int SQUARE = 9;
    public static final int BITWISE_INVERT = 10;
    public static final int ACOS = 11;
    public static final int ACOSH = 12;
    public static final int ASIN = 13;
    public static final int ASINH = 14;
    public static final int ATAN = 15;
    public static final int ATANH = 16;
    public static final int COS = 17;
    public static final int COSH = 18;
    public static final int SIN = 19;
    public static final int SINH = 20;
    public static final int TAN = 21;
    public static final int TANH = 22;
    public static final int EXP = 23;
    public static final int EXPM1 = 24;
    public static final int LOG = 25;
    public static final int LOG1P = 26;
    public static final int LOG2 = 27;
    public static final int LOG10 = 28;
    public static final int SQRT = 29;
    public static final int ERF = 30;
    public static final int SIGMOID = 31;
    public static final int SILU = 32;
    public static final int GELU = 33;
    public static final int GELU_TANH = 34;
    public static final int RECIPROCAL = 35;
    public static final int ISFINITE = 36;
    public static final int ISINF = 37;
    public static final int ISNAN = 38;
    public static final int SIGNBIT = 39;
    public static final int LOGICAL_NOT = 40;

    private Unary() {}
  }

  /** The binary ops. */
  public static final class Binary {
    public static final int ADD = 0;
    public static final int MULTIPLY = 1;
    public static final int MAXIMUM = 2;
    public static final int MINIMUM = 3;
    public static final int SUBTRACT = 4;
    public static final int FLOOR_DIVIDE = 5;
    public static final int REMAINDER = 6;
    public static final int POW = 7;
    public static final int BITWISE_AND = 8;
    public static final int BITWISE_OR = 9;
    public static final int BITWISE_XOR = 10;
    public static final int BITWISE_LEFT_SHIFT = 11;
    public static final int BITWISE_RIGHT_SHIFT = 12;
    public static final int ATAN2 = 13;
    public static final int COPYSIGN = 14;
    public static final int HYPOT = 15;
    public static final int LOGADDEXP = 16;
    public static final int NEXTAFTER = 17;
    public static final int DIVIDE = 18;
    public static final int EQUAL = 19;
    public static final int NOT_EQUAL = 20;
    public static final int LESS = 21;
    public static final int LESS_EQUAL = 22;
    public static final int GREATER = 23;
    public static final int GREATER_EQUAL = 24;
    public static final int LOGICAL_AND = 25;
    public static final int LOGICAL_OR = 26;
    public static final int LOGICAL_XOR = 27;

    private Binary() {}
  }

  /** The general ops. */
  public static final class General {
    public static final int FULL = 0;
    public static final int SCALAR_LIKE = 1;
    public static final int ARANGE = 2;
    public static final int LINSPACE = 3;
    public static final int EYE = 4;
    public static final int MESHGRID = 5;
    public static final int TRIL = 6;
    public static final int TRIU = 7;
    public static final int ONE_HOT = 8;
    public static final int UNIFORM = 9;
    public static final int NORMAL = 10;
    public static final int INTEGERS = 11;
    public static final int PERMUTATION = 12;
    public static final int TO = 13;
    public static final int COPY = 14;
    public static final int ASTYPE = 15;
    public static final int WHERE = 16;
    public static final int CLIP = 17;
    public static final int CLIP_NUMBERS = 18;
    public static final int IS_CLOSE = 19;
    public static final int RESHAPE = 20;
    public static final int PERMUTE_DIMS = 21;
    public static final int MATRIX_TRANSPOSE = 22;
    public static final int MOVEAXIS = 23;
    public static final int EXPAND_DIMS = 24;
    public static final int SQUEEZE = 25;
    public static final int FLIP = 26;
    public static final int BROADCAST_TO = 27;
    public static final int BROADCAST_ARRAYS = 28;
    public static final int DIAGONAL = 29;
    public static final int UNSTACK = 30;
    public static final int SPLIT = 31;
    public static final int SPLIT_AT = 32;
    public static final int CONCAT = 33;
    public static final int STACK = 34;
    public static final int TILE = 35;
    public static final int REPEAT = 36;
    public static final int ROLL = 37;
    public static final int PAD = 38;
    public static final int GET = 39;
    public static final int SLICE = 40;
    public static final int SET = 41;
    public static final int SCATTER_ADD = 42;
    public static final int TAKE = 43;
    public static final int TAKE_ALONG_AXIS = 44;
    public static final int NONZERO = 45;
    public static final int SUM = 46;
    public static final int PROD = 47;
    public static final int MAX = 48;
    public static final int MIN = 49;
    public static final int ARGMAX = 50;
    public static final int ARGMIN = 51;
    public static final int ALL = 52;
    public static final int ANY = 53;
    public static final int COUNT_NONZERO = 54;
    public static final int CUMULATIVE_SUM = 55;
    public static final int CUMULATIVE_PROD = 56;
    public static final int MEAN = 57;
    public static final int VAR = 58;
    public static final int STD = 59;
    public static final int LOG_SUM_EXP = 60;
    public static final int QUANTILE = 61;
    public static final int DIFF = 62;
    public static final int SORT = 63;
    public static final int ARGSORT = 64;
    public static final int TOP_K = 65;
    public static final int SEARCHSORTED = 66;
    public static final int UNIQUE_VALUES = 67;
    public static final int UNIQUE_ALL = 68;
    public static final int ISIN = 69;
    public static final int MATMUL = 70;
    public static final int TENSORDOT = 71;
    public static final int TENSORDOT_LAST = 72;
    public static final int VECDOT = 73;
    public static final int OUTER = 74;
    public static final int CROSS = 75;
    public static final int EINSUM = 76;
    public static final int SOLVE = 77;
    public static final int INV = 78;
    public static final int DET = 79;
    public static final int SLOGDET = 80;
    public static final int CHOLESKY = 81;
    public static final int QR = 82;
    public static final int SVD = 83;
    public static final int SVDVALS = 84;
    public static final int EIGH = 85;
    public static final int LSTSQ = 86;
    public static final int PINV = 87;
    public static final int MATRIX_RANK = 88;
    public static final int TRACE = 89;
    public static final int VECTOR_NORM = 90;
    public static final int MATRIX_NORM = 91;
    public static final int FROBENIUS_NORM = 92;
    public static final int NUCLEAR_NORM = 93;
    public static final int SOFTMAX = 94;
    public static final int LOG_SOFTMAX = 95;
    public static final int LAYER_NORM = 96;
    public static final int RMS_NORM = 97;
    public static final int BATCH_NORM = 98;
    public static final int LINEAR = 99;
    public static final int EMBEDDING = 100;
    public static final int ATTENTION = 101;
    public static final int CROSS_ENTROPY = 102;
    public static final int CONV1D = 103;
    public static final int CONV2D = 104;
    public static final int MAX_POOL1D = 105;
    public static final int MAX_POOL2D = 106;
    public static final int AVG_POOL1D = 107;
    public static final int AVG_POOL2D = 108;
    public static final int RESIZE = 109;
    public static final int NMS = 110;

    private General() {}
  }
}
