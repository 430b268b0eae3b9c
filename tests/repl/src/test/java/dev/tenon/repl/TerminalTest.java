package dev.tenon.repl;

import dev.tenon.testing.Tools;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** ./dev repl and ./dev jshell, at the keyboard. */
@Tag("full")
class TerminalTest {
  private static final String PROMPT = "^user=>\\s*\\z";
  private static final String JSHELL_PROMPT = "^jshell>\\s*\\z";

  @TempDir Path folder;

  @Test
  void theReplEditsCompletesAndSurvivesInterrupts() throws Exception {
    Tools.require(Runtime.version().feature() < 20, "only an older JDK stops a thread by force");
    try (Terminal repl = new Terminal(folder, Launchers.repl())) {
      repl.await("Tenon is loaded").await(PROMPT);
      repl.enter("(def x (t/ones").enter("[300 300]))").await("#'user/x").await(PROMPT);
      repl.type("(t/item (t/count-non").press("Tab").enter("x))").await("^90000$").await(PROMPT);
      repl.press("Up").press("Enter").await("^90000$").await(PROMPT);
      repl.enter("(t/sum x {:axes 0})").await("sum: has no option :axes").await(PROMPT);
      repl.enter("1)").await("Unmatched delimiter").await(PROMPT);

      repl.enter("(t/loop [n 0] (when (= n 9) (prn 'busy)) (t/matmul x x) (recur (inc n)))");
      repl.await("^busy$").press("C-c").await("^Interrupted").await(PROMPT);
      repl.enter(
          "(loop [n 0] (when (= n 9) (prn 'busy)) (t/with-scope (t/exp x) nil) (recur (inc n)))");
      repl.await("^busy$").press("C-c").await("Ctrl-C again");
      repl.press("C-c").await("^Interrupted").await(PROMPT);

      repl.enter("(t/item (t/sum (t/matmul x x)))").await("^2.7E7$").await(PROMPT);
      repl.press("C-d").await("ended with 0");
    }
  }

  @Test
  void jshellSurvivesAnInterruptAndAReset() throws Exception {
    try (Terminal jshell = new Terminal(folder, Launchers.jshell())) {
      jshell.await("Tenon is imported").await(JSHELL_PROMPT);
      jshell.enter("var x = Tensor.ones(FLOAT32, 300, 300)");
      jshell.await("^tensor\\(\\[\\[1\\., .*^ {8}\\[1\\., .*dtype=float32\\)").await(JSHELL_PROMPT);

      jshell.enter(
          "for (int n = 0; ; n++) { if (n == 9) System.out.println(\"busy\"); x.exp().close(); }");
      jshell.await("^busy$").press("C-c").await(JSHELL_PROMPT);
      jshell.enter("x.matmul(x).sum().doubleValue()").await("2.7E7").await(JSHELL_PROMPT);

      jshell.enter("/reset").await("Resetting").await(JSHELL_PROMPT);
      jshell.enter("Tensor.arange(101).sum()").await("^tensor\\(5050").await(JSHELL_PROMPT);
      jshell.enter("/exit").await("ended with 0");
    }
  }
}
