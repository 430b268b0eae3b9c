package dev.tenon.docs;

import static java.util.Objects.requireNonNullElse;

import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Markdown file of the manual. */
record Page(Path file, String text) {
  private static final Pattern BLOCK =
      Pattern.compile(
          "(?ms)((?:^<!--(?:(?!-->).)*-->\\n"
              + "+)*)^```(\\w*)\\n"
              + "(.*?)^```$(?:\\n"
              + "\\n"
              + "```text\\n"
              + "(.*?)^```$)?");

  /** Fenced code, with the comments just above it, and the text block just below it or null. */
  record Block(String place, String comments, String code, String output) {
    /** What the comments that begin with this label say. */
    List<String> notes(String label) {
      return Pattern.compile("(?s)<!-- " + label + ":(.*?)-->")
          .matcher(comments)
          .results()
          .map(note -> note.group(1).strip())
          .toList();
    }

    /** This block and the next as one, which must print what both do. */
    Block followedBy(Block next) {
      String printed = requireNonNullElse(output, "") + requireNonNullElse(next.output, "");
      return new Block(place, comments + next.comments, code + next.code, printed);
    }
  }

  static Page read(String name) throws IOException {
    Path file = Packaged.root().resolve(name);
    return new Page(file, Files.readString(file).replace("\r\n", "\n"));
  }

  static List<Page> all() throws IOException {
    List<Page> pages = new ArrayList<>(List.of(read("README.md")));
    try (Stream<Path> files = Files.list(Packaged.root().resolve("docs"))) {
      for (Path file : files.filter(file -> file.toString().endsWith(".md")).sorted().toList()) {
        pages.add(read("docs/" + file.getFileName()));
      }
    }
    return pages;
  }

  List<Block> blocks(String language) {
    return BLOCK
        .matcher(text)
        .results()
        .filter(match -> match.group(2).equals(language))
        .map(match -> new Block(placeOf(match), match.group(1), match.group(3), match.group(4)))
        .toList();
  }

  /** Each Java block is a program, but one that "goes on" takes in all those after it. */
  List<Block> javaPrograms() {
    List<Block> programs = new ArrayList<>();
    for (Block block : blocks("java")) {
      int last = programs.size() - 1;
      if (last >= 0 && !programs.get(last).notes("goes on").isEmpty()) {
        programs.set(last, programs.get(last).followedBy(block));
      } else {
        programs.add(block);
      }
    }
    return programs;
  }

  /** The text without its code blocks. */
  String prose() {
    return BLOCK.matcher(text).replaceAll("");
  }

  private String placeOf(MatchResult match) {
    return this + ":" + text.substring(0, match.start(2)).lines().count();
  }

  @Override
  public String toString() {
    return file.getFileName().toString();
  }
}
