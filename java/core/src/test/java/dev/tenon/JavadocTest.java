package dev.tenon;

import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

class JavadocTest {
  static List<Path> sources() throws IOException {
    Path folder = Packaged.root().resolve("java/core/src/main/java/dev/tenon");
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> file.toString().matches(".*\\b[A-Z]\\w*\\.java"))
          .collect(toList());
    }
  }

  /** Doclint can ask for this too, but not without asking for a tag on every parameter. */
  @Test
  void everyPublicClassAndMethodHasJavadoc() throws IOException {
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    try (StandardJavaFileManager files =
        javac.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
      JavacTask task =
          (JavacTask)
              javac.getTask(
                  null, files, null, null, null, files.getJavaFileObjectsFromPaths(sources()));
      Comments comments = new Comments(Trees.instance(task));
      task.parse().forEach(unit -> comments.scan(unit, null));
      assertThat(comments.documented).contains("matmul", "Tensor", "softmax");
      assertThat(comments.undocumented).isEmpty();
    }
  }

  private static final class Comments extends TreePathScanner<Void, Void> {
    final List<String> documented = new ArrayList<>();
    final List<String> undocumented = new ArrayList<>();
    private final Trees trees;

    Comments(Trees trees) {
      this.trees = trees;
    }

    @Override
    public Void visitClass(ClassTree type, Void unused) {
      note(type.getModifiers(), type.getSimpleName());
      return super.visitClass(type, null);
    }

    @Override
    public Void visitMethod(MethodTree method, Void unused) {
      note(method.getModifiers(), method.getName());
      return null;
    }

    private void note(ModifiersTree modifiers, CharSequence name) {
      boolean inherits = modifiers.toString().contains("@Override");
      if (modifiers.getFlags().contains(Modifier.PUBLIC) && !inherits) {
        (trees.getDocComment(getCurrentPath()) == null ? undocumented : documented)
            .add(name.toString());
      }
    }
  }
}
