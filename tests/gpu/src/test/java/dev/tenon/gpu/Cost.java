package dev.tenon.gpu;

import dev.tenon.Device;
import dev.tenon.Scope;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Properties;

/** What some work asked of the driver double, in a test that has {@code counted = true}. */
record Cost(long waits, long launches, long driverAllocations, long traffic) {
  static final String FOLDER = "tenon.test.counted";

  static String pose(Path folder) {
    return " counts=" + folder.resolve("counts") + " idle=" + folder.resolve("idle");
  }

  /**
   * Runs the work in a scope. A copy on the GPU counts as a launch, and a free as an allocation.
   */
  static Cost of(Runnable work) {
    Properties before = counts();
    Scope.run(work::run);
    Properties after = counts();
    return new Cost(
        growth(before, after, "cuStreamSynchronize", "cuEventSynchronize", "cuCtxSynchronize") - 1,
        growth(before, after, "cuLaunchKernel", "cuMemcpyDtoDAsync_v2", "cuMemsetD8Async"),
        growth(before, after, "cuMemAlloc_v2", "cuMemFree_v2"),
        growth(before, after, "traffic"));
  }

  /** As {@link #of}, for the second time that the work is done. */
  static Cost warm(Runnable work) {
    Scope.run(work::run);
    return of(work);
  }

  static long total(String name) {
    return growth(new Properties(), counts(), name);
  }

  /** From now on the double only counts, so tensors may be of any size but can't be read. */
  static void skipWork() throws IOException {
    Device.cuda(0).synchronize();
    Files.createFile(Path.of(System.getProperty(FOLDER), "idle"));
  }

  private static long growth(Properties before, Properties after, String... names) {
    return Arrays.stream(names)
        .mapToLong(
            name ->
                Long.parseLong(after.getProperty(name, "0"))
                    - Long.parseLong(before.getProperty(name, "0")))
        .sum();
  }

  private static Properties counts() {
    Device.cuda(0).synchronize();
    try (Reader file = Files.newBufferedReader(Path.of(System.getProperty(FOLDER), "counts"))) {
      Properties counts = new Properties();
      counts.load(file);
      return counts;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
