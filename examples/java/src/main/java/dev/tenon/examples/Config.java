package dev.tenon.examples;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A model's config.json, flattened: the first element of {@code {"a": {"b": [1, 2]}}} is {@code
 * a.b.0}. Escapes in strings are left as they are. A real program would use its own JSON library.
 */
final class Config {
  private static final int MAX_DEPTH = 50;
  private static final Pattern STRING = Pattern.compile("\"(?:[^\"\\\\\n]++|\\\\.)*+\"");
  private static final Pattern SCALAR =
      Pattern.compile("-?(\\d+(\\.\\d+)?([eE][-+]?\\d+)?|Infinity)|NaN|true|false|null");

  private final Path file;
  private final String json;
  private final Map<String, String> values = new HashMap<>();
  private int position;

  private Config(Path file) throws IOException {
    this.file = file;
    json = InputFiles.text(file);
  }

  static Config read(Path modelFolder) throws IOException {
    return readFile(modelFolder.resolve("config.json"));
  }

  static Config readFile(Path file) throws IOException {
    Config config = new Config(file);
    config.advanceTo(0);
    config.value("", 0);
    if (config.position < config.json.length()) {
      throw config.malformed("the end of the file");
    }
    return config;
  }

  double number(String key) throws IOException {
    String value = get(key);
    if (!value.matches("-?\\d.*")) {
      throw wrong(key, "a number");
    }
    return Double.parseDouble(value);
  }

  int count(String key) throws IOException {
    double number = number(key);
    if (number < 1 || number != (int) number) {
      throw wrong(key, "a positive whole number");
    }
    return (int) number;
  }

  /** Refuses a model of a kind that the example would compute wrongly, and returns the choice. */
  String require(String key, String... supported) throws IOException {
    for (String choice : supported) {
      if (get(key).equals('"' + choice + '"')) {
        return choice;
      }
    }
    throw wrong(key, '"' + String.join("\" or \"", supported) + '"');
  }

  boolean isTrue(String key) {
    return "true".equals(values.get(key));
  }

  boolean has(String key) {
    return !values.getOrDefault(key, "null").equals("null");
  }

  IOException wrong(String key, String wanted) {
    return new IOException(
        file + ": " + key + " is " + values.get(key) + ", but must be " + wanted);
  }

  private String get(String key) throws IOException {
    String value = values.get(key);
    if (value == null) {
      throw new IOException(file + ": has no " + key + "; is this the right model's folder?");
    }
    return value;
  }

  private void value(String key, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      throw malformed("at most " + MAX_DEPTH + " levels");
    }
    boolean object = skip('{');
    if (!object && !skip('[')) {
      values.put(key, take(json.startsWith("\"", position) ? STRING : SCALAR, "a value"));
      return;
    }
    char end = object ? '}' : ']';
    for (int index = 0; !skip(end); index++) {
      if (index > 0 && !skip(',')) {
        throw malformed("',' or '" + end + "'");
      }
      String name = object ? name() : Integer.toString(index);
      value(depth == 0 ? name : key + "." + name, depth + 1);
    }
  }

  private String name() throws IOException {
    String quoted = take(STRING, "a name in double quotes");
    if (!skip(':')) {
      throw malformed("':'");
    }
    return quoted.substring(1, quoted.length() - 1);
  }

  private String take(Pattern token, String wanted) throws IOException {
    Matcher matcher = token.matcher(json).region(position, json.length());
    if (!matcher.lookingAt()) {
      throw malformed(wanted);
    }
    advanceTo(matcher.end());
    return matcher.group();
  }

  private boolean skip(char symbol) {
    boolean found = position < json.length() && json.charAt(position) == symbol;
    if (found) {
      advanceTo(position + 1);
    }
    return found;
  }

  private void advanceTo(int end) {
    position = end;
    while (position < json.length() && Character.isWhitespace(json.charAt(position))) {
      position++;
    }
  }

  private IOException malformed(String wanted) {
    long line = (json.substring(0, position) + "?").lines().count();
    return new IOException(file + ": is not JSON: expected " + wanted + " on line " + line);
  }
}
