package dev.tenon.docs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.tenon.docs.Page.Block;
import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs the Java of each page as its programs, and its Clojure as one session. */
class CodeTest {
  private static final String IMPORTS =
      "import dev.tenon.*; import java.io.*; import java.nio.*; import java.nio.file.*;"
          + " import java.util.*;";
  private static final Pattern IMPORT = Pattern.compile("(?m)^import [^;]+;");
  private static final Pattern CLASS = Pattern.compile("(?m)^(?:public |final )*class (\\w+)");
  private static final Pattern RESULT = Pattern.compile("(?m)^;+ ?=> (.*)$");
  private static final Pattern VAR =
      Pattern.compile(
          "[`(](t|tio|nn|optim|linalg|fft|table|image|notebook|text|cuda)/([^\\s`()]+)");

  @TempDir Path folders;

  @TestFactory
  Stream<DynamicTest> withoutTheNetwork() throws IOException {
    return tests(false);
  }

  @Tag("full")
  @TestFactory
  Stream<DynamicTest> withTheHub() throws IOException {
    return tests(true);
  }

  /** Prose and tables name many functions that no block calls. */
  @Test
  void everyClojureVarThatIsNamedExists() throws IOException {
    String names =
        Page.all().stream()
            .flatMap(page -> VAR.matcher(page.prose()).results())
            .map(name -> namespace(name.group(1)) + "/" + name.group(2))
            .distinct()
            .collect(joining(" "));
    assertThat(names).isNotEmpty();

    Outcome missing =
        child(folders, List.of())
            .args("clojure.main", "-")
            .input("(run! println (remove requiring-resolve '[" + names + "]))")
            .run()
            .expectSuccess();
    assertThat(missing.out()).isEmpty();
  }

  private static String namespace(String alias) {
    return switch (alias) {
      case "t" -> "tenon.core";
      case "tio" -> "tenon.io";
      default -> "tenon." + alias;
    };
  }

  private Stream<DynamicTest> tests(boolean onHub) throws IOException {
    List<Block> blocks =
        Page.all().stream()
            .flatMap(page -> page.javaPrograms().stream())
            .filter(block -> needsHub(List.of(block)) == onHub)
            .toList();
    List<Page> pages =
        Page.all().stream()
            .filter(page -> !page.blocks("clojure").isEmpty())
            .filter(page -> needsHub(page.blocks("clojure")) == onHub)
            .toList();
    assertThat(blocks).isNotEmpty();
    assertThat(pages).isNotEmpty();
    return Stream.concat(
        blocks.stream().map(block -> dynamicTest(block.place(), () -> runJava(block))),
        pages.stream().map(page -> dynamicTest(page.toString(), () -> runClojure(page))));
  }

  private static boolean needsHub(List<Block> blocks) {
    return runsOn(blocks, "the hub");
  }

  private static boolean runsOn(List<Block> blocks, String need) {
    return blocks.stream().anyMatch(block -> block.notes("run on").contains(need));
  }

  private void runJava(Block block) throws IOException {
    Path folder = Files.createTempDirectory(folders, "java");
    String main = compile(block, folder);
    if (block.notes("compile only").isEmpty()) {
      String out = child(folder, List.of(block)).args(main).run().expectSuccess().out();
      if (block.output() != null) {
        assertThat(out).isEqualTo(block.output());
      }
    }
  }

  /** Returns the name of the main class. */
  private static String compile(Block block, Path folder) throws IOException {
    String code = String.join("\n", block.notes("given")) + "\n" + block.code();
    String imports = IMPORT.matcher(code).results().map(line -> line.group()).collect(joining());
    String body = IMPORT.matcher(code).replaceAll("");
    Matcher ownClass = CLASS.matcher(body);
    boolean whole = body.contains("void main(") && ownClass.find();
    String name = whole ? ownClass.group(1) : "Snippet";
    // A block may end by returning a value, or not.
    String source =
        whole
            ? imports + body
            : """
            %s class Snippet {
              public static void main(String[] args) throws Throwable { run(); }
              static Object run() throws Throwable { if (true) { %s
              } return null; }
            }\
            """
                .formatted(IMPORTS + imports, body);
    Path file = Files.writeString(folder.resolve(name + ".java"), source);

    ByteArrayOutputStream log = new ByteArrayOutputStream();
    String classPath = Child.java().pathList(classPath(folder));
    String[] options = {"--release", "11", "-encoding", "UTF-8", "-cp", classPath, file.toString()};
    int status = ToolProvider.getSystemJavaCompiler().run(null, log, log, options);
    assertThat(status).as(log.toString(StandardCharsets.UTF_8)).isZero();
    return name;
  }

  private void runClojure(Page page) throws IOException {
    List<Block> blocks = page.blocks("clojure");
    String code =
        blocks.stream()
            .map(block -> String.join("\n", block.notes("given")) + "\n" + block.code())
            .collect(joining("\n"));
    Outcome session =
        child(Files.createTempDirectory(folders, "clojure"), blocks)
            .args("clojure.main")
            .input(RESULT.matcher(code).replaceAll("(println \"\\\\n;=>\" (pr-str *1))"))
            .run()
            .expectSuccess();

    // The first run logs its download, in two lines.
    assertThat(session.err().replaceAll(".*\n.*: Downloading .*\n", "")).isEmpty();
    assertThat(results(session.out())).isEqualTo(results(code));
    blocks.stream()
        .filter(block -> block.output() != null)
        .forEach(block -> assertThat(session.out()).as(block.place()).contains(block.output()));
  }

  private static List<String> results(String text) {
    return RESULT.matcher(text).results().map(line -> line.group(1)).toList();
  }

  private static Child child(Path folder, List<Block> blocks) {
    Child child =
        Child.java()
            .env("HF_HOME", needsHub(blocks) ? Tools.hubHome() : folder)
            .directory(folder)
            .env("TENON_DEVICE", "cpu")
            .args("--enable-native-access=ALL-UNNAMED")
            .classPath(classPath(folder));
    if (runsOn(blocks, "the driver double")) {
      assumeTrue(OS.LINUX.isCurrentOs(), "the driver double is for Linux");
      child.env("TENON_CUDA_DRIVER", Packaged.path("driverDouble")).env("TENON_CUDA_PATH", folder);
    }
    return child;
  }

  private static List<Path> classPath(Path folder) {
    List<Path> entries = new ArrayList<>(List.of(folder, Packaged.nativeJar()));
    entries.addAll(Packaged.paths("snippets"));
    return entries;
  }
}
