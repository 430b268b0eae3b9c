package dev.tenon;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The nesting of lists, maps and arrays around some tensors, apart from the tensors. */
final class Tree {
  /** Far more than a model has, and few enough for the stack. */
  private static final int DEEPEST = 100;

  /** A copy of the holders, with the number of each tensor in its place. */
  private final @Nullable Object skeleton;

  private final List<Path> paths = new ArrayList<>();
  private final List<long[]> shapes = new ArrayList<>();

  /** Adds the tensors of {@code value} to {@code leaves}. {@code what} names it in messages. */
  Tree(String op, String what, Object value, List<Tensor> leaves) {
    Checks.given(value, op, what);
    skeleton = read(op, what, value, Path.ROOT, leaves);
  }

  private @Nullable Object read(
      String op, String what, @Nullable Object value, Path path, List<Tensor> leaves) {
    if (value instanceof Tensor) {
      leaves.add(live(op, what, (Tensor) value, path));
      paths.add(path);
      shapes.add(((Tensor) value).shape());
      return paths.size() - 1;
    } else if (path.depth > DEEPEST) {
      throw new IllegalArgumentException(
          op + ": " + what + " is more than " + DEEPEST + " deep, or holds itself");
    } else if (value != null && !(value instanceof Map) && items(value) == null) {
      throw new IllegalArgumentException(
          (op + ": " + path.in(what) + " is a " + value.getClass().getName())
              + ", but must be a Tensor, a Tensor[], a List or a Map");
    }
    Object bone =
        mapped(
            value,
            new Integer[0],
            (key, item) -> read(op, what, item, new Path(path, key), leaves));
    if (value instanceof Map
        && bone instanceof Map
        && ((Map<?, ?>) bone).size() < ((Map<?, ?>) value).size()) {
      throw new IllegalArgumentException(
          op + ": " + path.in(what) + " has two keys that are equal");
    }
    return bone;
  }

  private static Tensor live(String op, String what, Tensor tensor, Path path) {
    return tensor.isClosed() ? Operands.live(op, tensor, path.in(what)) : tensor;
  }

  int size() {
    return paths.size();
  }

  /** The keys and positions that lead to a tensor, joined by dots. */
  String path(int leaf) {
    return paths.get(leaf).toString();
  }

  /** For messages: {@code the parameter at layers.0}. */
  String describe(String what, int leaf) {
    return paths.get(leaf).in(what);
  }

  /** Returns new holders around these tensors. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // They are as they came.
  <T> T around(List<Tensor> leaves) {
    return (T) Objects.requireNonNull(build(skeleton, leaves));
  }

  private static @Nullable Object build(@Nullable Object bone, List<Tensor> leaves) {
    if (bone instanceof Integer) {
      return leaves.get((Integer) bone);
    }
    return mapped(bone, new Tensor[0], (key, item) -> build(item, leaves));
  }

  /**
   * Returns the tensors of a value that is nested and shaped in the same way, matched by key. Where
   * it has null, so has the list.
   */
  List<@Nullable Tensor> matchOrNull(String op, String what, @Nullable Object value) {
    List<@Nullable Tensor> leaves = new ArrayList<>(Collections.nCopies(size(), null));
    match(op, what, skeleton, value, Path.ROOT, leaves);
    return leaves;
  }

  /** As {@link #matchOrNull}, where each tensor must be there. */
  List<Tensor> match(String op, String what, Object value) {
    List<Tensor> leaves = new ArrayList<>();
    for (Tensor leaf : matchOrNull(op, what, value)) {
      leaves.add(leaf != null ? leaf : Checks.given(null, op, describe(what, leaves.size())));
    }
    return leaves;
  }

  private void match(
      String op,
      String what,
      @Nullable Object bone,
      @Nullable Object value,
      Path path,
      List<@Nullable Tensor> leaves) {
    if (value == null) {
      return;
    }
    List<?> bones = items(bone);
    List<?> items = items(value);
    if (bone instanceof Integer && value instanceof Tensor) {
      Tensor leaf = live(op, what, (Tensor) value, path);
      long[] shape = shapes.get((Integer) bone);
      if (!Arrays.equals(leaf.shape(), shape)) {
        throw new IllegalArgumentException(
            (op + ": " + path.in(what) + " must have shape " + Arrays.toString(shape))
                + (", but has " + Arrays.toString(leaf.shape())));
      }
      leaves.set((Integer) bone, leaf);
    } else if (bones != null && items != null && bones.size() == items.size()) {
      int position = 0;
      for (Object item : items) {
        match(op, what, bones.get(position), item, new Path(path, position++), leaves);
      }
    } else if (bone instanceof Map && value instanceof Map) {
      Map<?, ?> given = (Map<?, ?>) value;
      Map<?, ?> wanted = (Map<?, ?>) bone;
      given.forEach(
          (key, item) -> match(op, what, wanted.get(key), item, new Path(path, key), leaves));
      wanted.forEach(
          (key, item) -> {
            if (item != null && !given.containsKey(key)) {
              throw new IllegalArgumentException(
                  op + ": " + new Path(path, key).in(what) + " is missing");
            }
          });
    } else {
      throw new IllegalArgumentException(
          op + ": " + path.in(what) + " must be " + kind(bone) + ", but is " + kind(value));
    }
  }

  private static String kind(@Nullable Object value) {
    List<?> items = items(value);
    if (items != null) {
      return "a list of " + items.size();
    } else if (value instanceof Map) {
      return "a map";
    } else if (value instanceof Integer || value instanceof Tensor) {
      return "a tensor";
    }
    return value == null ? "absent" : "a " + value.getClass().getName();
  }

  /** The items of a list, or of an array of tensors or of their numbers. */
  private static @Nullable List<?> items(@Nullable Object value) {
    if (value instanceof Tensor[] || value instanceof Integer[]) {
      return Arrays.asList((Object[]) value);
    }
    return value instanceof List ? (List<?>) value : null;
  }

  /** A holder of the same kind, with each item changed. An array becomes one of {@code like}. */
  @SuppressWarnings("unchecked") // The comparator only meets its own map's keys.
  private static @Nullable Object mapped(
      @Nullable Object holder,
      Object[] like,
      BiFunction<@Nullable Object, @Nullable Object, @Nullable Object> f) {
    if (holder instanceof Map) {
      Map<@Nullable Object, @Nullable Object> copy =
          holder instanceof SortedMap
              ? new TreeMap<>(((SortedMap<Object, ?>) holder).comparator())
              : new LinkedHashMap<>();
      ((Map<?, ?>) holder).forEach((key, item) -> copy.put(key, f.apply(key, item)));
      return copy;
    }
    List<?> items = items(holder);
    if (items == null) {
      return null;
    }
    List<@Nullable Object> copy = new ArrayList<>(items.size());
    items.forEach(item -> copy.add(f.apply(copy.size(), item)));
    return holder instanceof List ? copy : copy.toArray(like);
  }

  private static final class Path {
    static final Path ROOT = new Path(null, null);

    final @Nullable Path parent;
    final @Nullable Object key;
    final int depth;

    Path(@Nullable Path parent, @Nullable Object key) {
      this.parent = parent;
      this.key = key;
      depth = parent == null ? 0 : parent.depth + 1;
    }

    String in(String what) {
      return depth == 0 ? what : what + " at " + this;
    }

    @Override
    public String toString() {
      return depth == 0 ? "" : depth == 1 ? String.valueOf(key) : parent + "." + key;
    }
  }
}
