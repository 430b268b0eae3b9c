package dev.tenon.clojure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.File;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ModulePathTest {
  @Test
  void clojureReachesATenonThatIsOnTheModulePath() {
    Child java = Child.java();
    String program =
        "(require '[tenon.core :as t])"
            + "(print (t/with-scope (t/sum [1 2])) (contains? (t/doctor-data) :findings))";

    java.args("-p", java.pathList(List.of(Packaged.coreJar(), Packaged.nativeJar())))
        .args("--add-modules=ALL-MODULE-PATH")
        .classPath(clojureJars())
        .args("clojure.main", "-e", program);

    assertThat(java.run().expectSuccess().out()).contains("3").endsWith("true");
  }

  @Test
  void onlyPicturesNeedJavaDesktop() {
    ModuleReference natives = ModuleFinder.of(Packaged.nativeJar()).findAll().iterator().next();
    Child java = Child.java();
    String program =
        "(require 'tenon.io 'tenon.notebook 'tenon.table)"
            + "(print (tenon.notebook/text [1 2]) "
            + "(.findModule (java.lang.ModuleLayer/boot) \"java.desktop\"))";

    java.args("-p", java.pathList(List.of(Packaged.coreJar(), Packaged.nativeJar())))
        .args("--limit-modules=java.sql,dev.tenon", "--add-modules=" + natives.descriptor().name())
        .classPath(clojureJars())
        .args("clojure.main", "-e", program);

    assertThat(java.run().expectSuccess().out()).contains("tensor([1, 2]", "Optional.empty");
  }

  private static List<Path> clojureJars() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .map(Path::of)
        .filter(jar -> jar.getFileName().toString().matches("(clojure|.*alpha|tenon-clj)-.*"))
        .toList();
  }
}
