package dev.tenon.platforms;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Set;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs the tests tagged "portable" in a jar, and says where it ran. */
public final class PortableSlice {
  private PortableSlice() {}

  public static void main(String[] arguments) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(Path.of(arguments[0]))))
                .filters(TagFilter.includeTags("portable"))
                .build(),
            listener);
    TestExecutionSummary summary = listener.getSummary();

    PrintWriter out = new PrintWriter(new OutputStreamWriter(System.out, UTF_8));
    summary.printFailuresTo(out, 20);
    out.printf(
        "system: %s %s%n",
        System.getProperty("os.name").replaceAll(" .*", ""), System.getProperty("os.arch"));
    out.printf("java: %d%n", Runtime.version().feature());
    out.printf(
        "passed: %d of %d%n", summary.getTestsSucceededCount(), summary.getTestsFoundCount());
    out.flush();
    // No System.exit on success: a native thread that kept the JVM alive would go unnoticed.
    if (summary.getTotalFailureCount() > 0) {
      System.exit(1);
    }
  }
}
