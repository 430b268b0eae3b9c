package dev.tenon.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * JSON as plain Java values: {@code Map} (ordered), {@code List}, {@code String}, {@code Long},
 * {@code Double}, {@code Boolean} and {@code null}. Tenon has no run-time dependency to do this.
 */
public final class Json {
  private Json() {}

  /** Parses one JSON value, or throws an IllegalArgumentException that gives the position. */
  public static @Nullable Object parse(String text) {
    return new JsonParser(text).document();
  }

  /**
   * Writes a value on one line. The result is ASCII, so it survives any console encoding. A value
   * that JSON has no type for, such as a path or NaN, is written as its string.
   */
  public static String write(@Nullable Object value) {
    StringBuilder out = new StringBuilder();
    write(out, value);
    return out.toString();
  }

  private static void write(StringBuilder out, @Nullable Object value) {
    String separator = "";
    if (value instanceof Map) {
      out.append('{');
      for (Map.Entry<?, ?> field : ((Map<?, ?>) value).entrySet()) {
        quote(out.append(separator), String.valueOf(field.getKey()));
        write(out.append(':'), field.getValue());
        separator = ",";
      }
      out.append('}');
    } else if (value instanceof Collection) {
      out.append('[');
      for (Object item : (Collection<?>) value) {
        write(out.append(separator), item);
        separator = ",";
      }
      out.append(']');
    } else if (value == null
        || value instanceof Boolean
        || (value instanceof Number && Double.isFinite(((Number) value).doubleValue()))) {
      out.append(value);
    } else {
      quote(out, value.toString());
    }
  }

  private static void quote(StringBuilder out, String text) {
    out.append('"');
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '"' || c == '\\') {
        out.append('\\').append(c);
      } else if (c < ' ' || c > '~') {
        Text.appendEscape(out, c);
      } else {
        out.append(c);
      }
    }
    out.append('"');
  }

  /** Returns a parsed value as an object; {@code what} names it in the error. */
  @SuppressWarnings("unchecked") // The parser makes no other kind of map.
  public static Map<String, @Nullable Object> object(@Nullable Object value, String what) {
    if (value instanceof Map) {
      return (Map<String, @Nullable Object>) value;
    }
    throw new IllegalArgumentException(what + " must be a JSON object");
  }

  /** Returns a parsed value as an array; {@code what} names it in the error. */
  public static List<?> array(@Nullable Object value, String what) {
    if (value instanceof List) {
      return (List<?>) value;
    }
    throw new IllegalArgumentException(what + " must be a JSON array");
  }

  /** Returns a parsed value as a string; {@code what} names it in the error. */
  public static String string(@Nullable Object value, String what) {
    if (value instanceof String) {
      return (String) value;
    }
    throw new IllegalArgumentException(what + " must be a JSON string");
  }

  /** Returns a parsed value as an immutable list of strings; {@code what} names it in the error. */
  public static List<String> strings(@Nullable Object value, String what) {
    List<String> strings = new ArrayList<>();
    for (Object item : array(value, what)) {
      strings.add(string(item, "each item of " + what));
    }
    return List.copyOf(strings);
  }
}
