package dev.tenon;

import dev.tenon.internal.doctor.Doctor;
import dev.tenon.internal.explain.Failures;
import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.load.NativeLoader;
import dev.tenon.internal.memory.Collector;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The library as a whole: loading it, and asking how it fares. */
public final class Tenon {
  private Tenon() {}

  /**
   * Loads the native library now. Any call that needs the library does this, so call it only to
   * fail early. After a failure, the next call tries again.
   *
   * @throws NativeLoadError with the cause and its fix, if the library can't be loaded
   */
  public static void load() {
    NativeLoader.ensureLoaded();
  }

  /**
   * Examines this machine as the {@code doctor} command does: the JVM, Tenon's library, the driver,
   * the GPUs and the CUDA installs. What is wrong is a finding, never an exception. CUDA's
   * libraries are tried in a child JVM, so one that aborts or hangs can't harm this one.
   */
  public static Report doctor() {
    return Doctor.examine();
  }

  /**
   * Says why a native library, anybody's, failed to load in this JVM. It reads the messages of the
   * failure and its causes, and examines the files that they name, without loading them, and the
   * folder that their loader unpacks into. It never throws: if nothing shows a cause, the finding
   * is {@code UNKNOWN}.
   */
  public static Report explain(@Nullable Throwable failure) {
    return Failures.explain(failure == null ? List.of() : List.of(failure));
  }

  /**
   * Says what would stop this JVM from loading a native library, or those in a jar or a folder,
   * without loading it. A missing symbol is an error even where {@link System#load} would put off
   * the crash.
   *
   * @throws NativeLoadError if Tenon's own library, which does the reading, can't be loaded
   */
  public static Report explain(Path libraryOrJar) {
    return explain(LoadCheck.of(libraryOrJar));
  }

  /**
   * Says what would stop the native libraries of an application from loading, here or on another
   * machine. Each dependency is judged by itself, and nothing is loaded.
   *
   * @throws IllegalArgumentException if a platform is unknown, or the root holds no C library
   * @throws NativeLoadError if Tenon's own library, which does the reading, can't be loaded
   */
  public static Report explain(LoadCheck check) {
    return Checks.given(check, "explain", "the check").run();
  }

  /** Sets how {@link Tensor#toString()} prints from now on, on every thread. */
  public static void setPrintOptions(PrintOptions options) {
    PrintOptions.current = Checks.given(options, "setPrintOptions", "the options");
  }

  /** Returns how much memory tensors take on the CPU. */
  public static TensorMemory memory() {
    return memory(Device.cpu());
  }

  /** Returns how much memory tensors take on a device. */
  public static TensorMemory memory(Device device) {
    load();
    long tensors = Collector.sweep();
    long[] bytes = TensorNatives.memory(Checks.given(device, "memory", "the device").id());
    return new TensorMemory(bytes[0], bytes[1], bytes[2], tensors);
  }
}
