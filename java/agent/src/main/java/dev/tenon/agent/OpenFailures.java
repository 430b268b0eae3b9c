package dev.tenon.agent;

import static java.util.stream.Collectors.toList;

import dev.tenon.Finding;
import dev.tenon.Report;
import dev.tenon.internal.Codes;
import dev.tenon.internal.explain.Failures;
import java.io.File;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** The failed attempts that a success may still follow. Only the watcher's thread uses it. */
final class OpenFailures {
  private static final int MOST_ATTEMPTS = 500;

  private final List<Attempt> open = new ArrayList<>();
  private final Set<String> explained = new HashSet<>();
  private final Set<String> failedProjects = new HashSet<>();
  private final Output output;

  OpenFailures(Output output) {
    this.output = output;
  }

  boolean isEmpty() {
    return open.isEmpty();
  }

  void add(Attempt attempt) {
    String key = key(attempt);
    // A constructor that calls another is heard twice, and an application may retry for ever.
    if (open.size() < MOST_ATTEMPTS
        && explained.size() < MOST_ATTEMPTS * 10
        && attempt.isNews()
        && !explained.contains(key)
        && open.stream().noneMatch(other -> other.hasSiteOf(attempt) && key(other).equals(key))) {
      open.add(attempt);
    }
  }

  private static String key(Attempt attempt) {
    Throwable failure = attempt.failure();
    return Output.withoutRandomParts(
        attempt.stack.project() + failure.getClass() + failure.getMessage());
  }

  void succeed(Event event) {
    if (!open.isEmpty()) {
      open.removeIf(new Attempt(event)::redeems);
    }
  }

  /** Explains a failed load now, while its file is there. */
  @SuppressWarnings("ReferenceEquality")
  void examine(Event event) {
    for (Attempt attempt : open) {
      boolean hasFile = attempt.library != null && new File(attempt.library.path).isFile();
      if (attempt.event.subject == event.subject && !attempt.isForHelper()) {
        if (event.refusal != null) {
          attempt.examined = CudaPreload.explain(event.refusal, explain(List.of(attempt)));
        } else if (hasFile) {
          attempt.examined = explain(List.of(attempt));
        }
      }
    }
  }

  /** Reports the failures whose loaders have given up, for as long as no event waits. */
  void reportSettled(long quietMillis, BooleanSupplier isEventWaiting) {
    for (Attempt attempt : List.copyOf(open)) {
      List<Attempt> group = groupOf(attempt);
      Attempt last = group.isEmpty() ? attempt : group.get(group.size() - 1);
      long patience = last.stack.patienceMillis(last.event.thread.getStackTrace());
      // A loader tells of its success before it returns, so this must follow the look at its stack.
      if (isEventWaiting.getAsBoolean()) {
        return;
      }
      if (last.event.ageMillis() > Math.max(quietMillis, patience)) {
        report(group);
      }
    }
  }

  void reportAll() {
    while (!open.isEmpty()) {
      report(groupOf(open.get(0)));
    }
  }

  private List<Attempt> groupOf(Attempt attempt) {
    return open.stream().filter(attempt::belongsWith).collect(toList());
  }

  private void report(List<Attempt> group) {
    open.removeAll(group);
    group.forEach(attempt -> explained.add(key(attempt)));
    // A native method that is called after its library failed is no second cause.
    group.removeIf(
        it ->
            it.isForHelper()
                || (it.isUnlinkedCall() && failedProjects.contains(it.stack.project())));
    if (group.isEmpty()) {
      return;
    }
    group.stream()
        .filter(it -> !it.isUnlinkedCall())
        .forEach(it -> failedProjects.add(it.stack.project()));
    List<Finding> findings = new ArrayList<>();
    for (Attempt attempt : group) {
      if (attempt.examined != null && attempt.examined.find(Codes.UNKNOWN).isEmpty()) {
        findings.addAll(attempt.examined.findings());
      }
    }
    // A loader may try the build for each processor in turn.
    List<Finding> others =
        findings.stream().filter(it -> !it.code().equals(Codes.WRONG_PLATFORM)).collect(toList());
    findings = others.isEmpty() ? findings.subList(0, Math.min(1, findings.size())) : others;
    output.write(findings.isEmpty() ? explain(group).findings() : findings);
  }

  private static Report explain(List<Attempt> group) {
    NativeJars.find();
    return Failures.explain(group.stream().map(Attempt::failure).collect(toList()));
  }
}
