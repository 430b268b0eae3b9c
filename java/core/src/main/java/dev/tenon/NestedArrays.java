package dev.tenon;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes a tensor from arrays or lists that are nested evenly, such as a {@code float[][]}. */
final class NestedArrays {
  private static final Map<Class<?>, DType> DTYPES =
      Map.of(
          boolean[].class, DType.BOOL,
          byte[].class, DType.INT8,
          short[].class, DType.INT16,
          int[].class, DType.INT32,
          long[].class, DType.INT64,
          float[].class, DType.FLOAT32,
          double[].class, DType.FLOAT64);

  /** Java's limit for an array. It also stops a list that holds itself. */
  private static final int DEEPEST = 255;

  private final String op;
  private final long[] shape;
  private final int[] at;

  private NestedArrays(String op, long[] shape) {
    this.op = op;
    this.shape = shape;
    at = new int[shape.length];
  }

  /** The first row of each level gives the shape. An empty array still has its type. */
  static Tensor toTensor(String op, Object nested) {
    long[] shape = new long[0];
    Object first = Checks.given(nested, op, "the array");
    Class<?> type = first.getClass();
    Class<?> innermost = type;
    while (type != null && (type.isArray() || first instanceof List)) {
      if (shape.length == DEEPEST) {
        throw new IllegalArgumentException(op + ": the list is too deep, or holds itself");
      }
      int length = first == null ? 0 : length(first);
      shape = Arrays.copyOf(shape, shape.length + 1);
      shape[shape.length - 1] = length;
      innermost = type;
      first = first == null || length == 0 || DTYPES.containsKey(type) ? null : firstOf(first);
      type = first != null ? first.getClass() : type.getComponentType();
    }
    if (shape.length == 0 || innermost == char[].class) {
      throw new IllegalArgumentException(
          (op + ": needs an array or a list of numbers, such as float[][], not ")
              + nested.getClass().getTypeName());
    }
    NestedArrays reader = new NestedArrays(op, shape);
    DType dtype = DTYPES.get(innermost);
    return dtype == null ? reader.fromBoxes(nested) : reader.fromArrays(nested, innermost, dtype);
  }

  private Tensor fromArrays(Object nested, Class<?> type, DType dtype) {
    try (HostData data = HostData.writing(op, dtype, shape)) {
      visit(
          nested,
          0,
          row -> {
            if (row.getClass() != type) {
              String kinds = row.getClass().getTypeName() + ", but the first is ";
              throw ragged(shape.length - 1, "is " + kinds + type.getTypeName());
            }
            data.write(row, 0, Array.getLength(row));
          });
      return data.finish();
    }
  }

  private Tensor fromBoxes(Object nested) {
    BoxedNumbers numbers = new BoxedNumbers(op, shape);
    int last = shape.length - 1;
    visit(
        nested,
        0,
        row -> {
          int position = 0;
          for (Object item : items(row, last)) {
            if (!numbers.add(item)) {
              at[last] = position;
              String found = item == null ? "null" : "a " + item.getClass().getTypeName();
              throw new IllegalArgumentException(
                  (op + ": the item at " + position(shape.length) + " is " + found)
                      + ", but must be a Double, Float, Long, Integer, Short, Byte or Boolean");
            }
            position++;
          }
        });
    return numbers.toTensor();
  }

  /** Passes on each row of the last axis. */
  private void visit(@Nullable Object row, int axis, Consumer<Object> action) {
    if (row == null) {
      throw ragged(axis, "is null");
    } else if (!(row.getClass().isArray() || row instanceof List)) {
      throw ragged(axis, "is a " + row.getClass().getTypeName());
    }
    int length = length(row);
    if (length != shape[axis]) {
      throw ragged(axis, "has length " + length + ", but the first has " + shape[axis]);
    } else if (axis + 1 == shape.length) {
      action.accept(row);
      return;
    }
    at[axis] = 0;
    for (Object inner : items(row, axis)) {
      visit(inner, axis + 1, action);
      at[axis]++;
    }
  }

  private List<?> items(Object row, int axis) {
    if (row instanceof Object[]) {
      return Arrays.asList((Object[]) row);
    } else if (row.getClass().isArray()) {
      throw ragged(axis, "is " + row.getClass().getTypeName() + ", but the first is not");
    }
    return (List<?>) row;
  }

  private static int length(Object row) {
    return row.getClass().isArray() ? Array.getLength(row) : ((List<?>) row).size();
  }

  private static @Nullable Object firstOf(Object row) {
    return row instanceof List ? ((List<?>) row).get(0) : Array.get(row, 0);
  }

  private IllegalArgumentException ragged(int depth, String fault) {
    return new IllegalArgumentException(
        op + ": the array is ragged: row " + position(depth) + " " + fault);
  }

  private String position(int depth) {
    StringBuilder text = new StringBuilder();
    for (int axis = 0; axis < depth; axis++) {
      text.append('[').append(at[axis]).append(']');
    }
    return text.toString();
  }
}
