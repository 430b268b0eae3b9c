package dev.tenon.runtime;

import static dev.tenon.runtime.Loops.check;

import dev.tenon.DType;
import dev.tenon.Scope;
import dev.tenon.Tenon;
import dev.tenon.Tensor;
import java.io.IOException;
import java.util.Map;

/** Works, then rests, and prints what Tenon still takes. */
public final class Idle {
  private Idle() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Scope.run(() -> Tensor.ones(DType.INT8, 128 << 20).add(1));
    long resident = Proc.residentMebibytes();
    check(Tenon.memory().bytesPooled() > 0, "nothing was pooled");
    while (Tenon.memory().bytesPooled() > 0 || resident - Proc.residentMebibytes() < 100) {
      Thread.sleep(200);
    }
    while (Thread.getAllStackTraces().keySet().stream().anyMatch(Idle::isTenons)) {
      Thread.sleep(200);
    }
    Map<String, Long> before = Proc.switchesOfWorkers();
    Thread.sleep(1000);
    check(Proc.switchesOfWorkers().equals(before), "a worker has run");
    System.out.println("asleep " + before.keySet());
  }

  private static boolean isTenons(Thread thread) {
    return thread.getName().startsWith("tenon");
  }
}
