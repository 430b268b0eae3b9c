package dev.tenon.examples;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * BERT's tokenizer, as Hugging Face's {@code tokenizers} runs it, but for some 340 rare marks and
 * signs on which their versions of Unicode differ. Safe to share between threads.
 */
public final class WordPiece implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int LONGEST_WORD = 100;
  private static final Pattern SPECIAL = Pattern.compile("\\[(PAD|UNK|CLS|SEP|MASK)\\]");
  private static final Pattern INVISIBLE =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Co}\\x{FFFD}&&[^\t\n\r]]");
  private static final Pattern ACCENT = Pattern.compile("\\p{Mn}");

  /** Punctuation and Chinese characters are words by themselves. */
  private static final String ALONE =
      "\\p{P}\\p{Punct}\\x{3400}-\\x{4DBF}\\x{4E00}-\\x{9FFF}\\x{F900}-\\x{FAFF}"
          + "\\x{20000}-\\x{2A6DF}\\x{2A700}-\\x{2B81F}\\x{2B920}-\\x{2CEAF}\\x{2F800}-\\x{2FA1F}";

  private static final Pattern WORD =
      Pattern.compile("[" + ALONE + "]|[^" + ALONE + "\\p{IsWhite_Space}]++");

  private final HashMap<String, Integer> ids = new HashMap<>();
  private final boolean uncased;
  private final int first;
  private final int last;
  private final int unknown;

  /** Reads a vocab.txt, which must have {@code size} tokens. One without capitals is uncased. */
  public WordPiece(Path vocabulary, long size) throws IOException {
    List<String> tokens = InputFiles.entries(vocabulary, size);
    for (int id = 0; id < tokens.size(); id++) {
      ids.put(tokens.get(id), id);
    }
    uncased = !ids.containsKey("A");
    first = required("[CLS]", vocabulary);
    last = required("[SEP]", vocabulary);
    unknown = required("[UNK]", vocabulary);
  }

  /** Returns the ids of a text between [CLS] and [SEP], cut to {@code limit} with those two. */
  public int[] encode(String text, int limit) {
    List<Integer> tokens = new ArrayList<>(List.of(first));
    int start = 0;
    for (Matcher special = SPECIAL.matcher(text); special.find(); start = special.end()) {
      addWords(text.substring(start, special.start()), tokens, limit);
      tokens.add(ids.getOrDefault(special.group(), unknown));
    }
    addWords(text.substring(start), tokens, limit);
    tokens.add(Math.min(tokens.size(), limit - 1), last);
    return tokens.stream().limit(limit).mapToInt(Integer::intValue).toArray();
  }

  private void addWords(String text, List<Integer> tokens, int limit) {
    Matcher words = WORD.matcher(normalise(text));
    while (tokens.size() < limit && words.find()) {
      tokens.addAll(pieces(words.group()));
    }
  }

  private String normalise(String text) {
    String visible = INVISIBLE.matcher(text).replaceAll("");
    if (!uncased) {
      return visible;
    }
    String plain =
        ACCENT.matcher(Normalizer.normalize(visible, Normalizer.Form.NFD)).replaceAll("");
    // Letter by letter, since String.toLowerCase gives the last sigma of a word another form.
    StringBuilder lower = new StringBuilder();
    plain.codePoints().map(Character::toLowerCase).forEach(lower::appendCodePoint);
    return lower.toString();
  }

  /** Takes the longest known piece each time. A word that can't be finished is one [UNK]. */
  private List<Integer> pieces(String word) {
    if (word.codePointCount(0, word.length()) > LONGEST_WORD) {
      return List.of(unknown);
    }
    List<Integer> pieces = new ArrayList<>();
    int start = 0;
    int end = word.length();
    while (start < end) {
      Integer id = ids.get((start == 0 ? "" : "##") + word.substring(start, end));
      if (id == null) {
        end--;
      } else {
        pieces.add(id);
        start = end;
        end = word.length();
      }
    }
    return start == word.length() ? pieces : List.of(unknown);
  }

  private int required(String token, Path vocabulary) throws IOException {
    Integer id = ids.get(token);
    if (id == null) {
      throw new IOException(vocabulary + ": has no line " + token + ", so it is not BERT's");
    }
    return id;
  }
}
