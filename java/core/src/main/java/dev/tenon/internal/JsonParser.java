package dev.tenon.internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A strict reader of RFC 8259. */
final class JsonParser {
  private static final int MAX_DEPTH = 200;
  private static final Pattern NUMBER =
      Pattern.compile("-?(?:0|[1-9][0-9]*)(?:\\.[0-9]+)?(?:[eE][+-]?[0-9]+)?");
  private static final Pattern CODE_UNIT = Pattern.compile("[0-9a-fA-F]{4}");

  private final String text;
  private int at;

  JsonParser(String text) {
    this.text = text;
  }

  @Nullable Object document() {
    Object value = value(0);
    skipSpace();
    if (at < text.length()) {
      throw expected("the end");
    }
    return value;
  }

  private @Nullable Object value(int depth) {
    if (depth > MAX_DEPTH) {
      throw expected("at most " + MAX_DEPTH + " levels of nesting");
    } else if (accept("{")) {
      return objectBody(depth);
    } else if (accept("[")) {
      return arrayBody(depth);
    } else if (accept("\"")) {
      return stringBody();
    } else if (accept("true")) {
      return true;
    } else if (accept("false")) {
      return false;
    } else if (accept("null")) {
      return null;
    }
    String number = match(NUMBER, "a value");
    try {
      return Long.valueOf(number);
    } catch (NumberFormatException notALong) {
      return Double.valueOf(number);
    }
  }

  private Map<String, @Nullable Object> objectBody(int depth) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    if (!accept("}")) {
      do {
        require("\"");
        String name = stringBody();
        require(":");
        fields.put(name, value(depth + 1));
      } while (accept(","));
      require("}");
    }
    return fields;
  }

  private List<@Nullable Object> arrayBody(int depth) {
    List<@Nullable Object> items = new ArrayList<>();
    if (!accept("]")) {
      do {
        items.add(value(depth + 1));
      } while (accept(","));
      require("]");
    }
    return items;
  }

  private String stringBody() {
    StringBuilder out = new StringBuilder();
    for (char c = stringChar(); c != '"'; c = stringChar()) {
      out.append(c == '\\' ? escaped() : c);
    }
    return out.toString();
  }

  private char escaped() {
    char c = stringChar();
    if (c == 'u') {
      return (char) Integer.parseInt(match(CODE_UNIT, "four hexadecimal digits"), 16);
    }
    int index = "\"\\/bfnrt".indexOf(c);
    if (index < 0) {
      throw expected("an escape sequence");
    }
    return "\"\\/\b\f\n\r\t".charAt(index);
  }

  private char stringChar() {
    if (at == text.length() || text.charAt(at) < ' ') {
      throw expected("the rest of a string");
    }
    return text.charAt(at++);
  }

  private String match(Pattern pattern, String what) {
    Matcher matcher = pattern.matcher(text).region(at, text.length());
    if (!matcher.lookingAt()) {
      throw expected(what);
    }
    at = matcher.end();
    return matcher.group();
  }

  private boolean accept(String token) {
    skipSpace();
    boolean present = text.startsWith(token, at);
    if (present) {
      at += token.length();
    }
    return present;
  }

  private void require(String token) {
    if (!accept(token)) {
      throw expected("'" + token + "'");
    }
  }

  private void skipSpace() {
    while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
      at++;
    }
  }

  private IllegalArgumentException expected(String what) {
    return new IllegalArgumentException("not JSON: expected " + what + " at character " + at);
  }
}
