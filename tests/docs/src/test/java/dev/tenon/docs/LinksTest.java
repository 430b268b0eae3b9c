package dev.tenon.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.internal.BuildInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What the pages refer to exists. */
class LinksTest {
  private static final Pattern LINK = Pattern.compile("]\\((?!\\w+://)([^)\\s]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");
  private static final Pattern VERSION =
      Pattern.compile(
          "tenon[\\w-]*(?::| \\{:mvn/version \"|</artifactId>\\s*<version>)(\\d[\\d.]*\\d)");

  @Test
  void everyLocalLinkLeadsToAFileAndAHeading() throws IOException {
    List<String> broken = new ArrayList<>();
    for (Page page : Page.all()) {
      List<String> links = matches(LINK, page.prose());
      for (String link : links) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
        if (!Files.exists(target) || (parts.length == 2 && !anchors(target).contains(parts[1]))) {
          broken.add(page + ": " + link);
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void dependenciesNameThisVersion() throws IOException {
    assertThat(Page.all().stream().flatMap(page -> matches(VERSION, page.text()).stream()))
        .isNotEmpty()
        .containsOnly(BuildInfo.VERSION);
  }

  private static List<String> anchors(Path file) throws IOException {
    return matches(HEADING, Files.readString(file)).stream()
        .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  private static List<String> matches(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1)).toList();
  }
}
