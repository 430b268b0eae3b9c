package dev.tenon;

import dev.tenon.internal.Log;
import dev.tenon.internal.RuntimeSettings;
import dev.tenon.internal.Settings;
import dev.tenon.internal.doctor.CudaSettings;
import dev.tenon.internal.doctor.NvidiaHardware;
import dev.tenon.internal.jni.GpuNatives;
import dev.tenon.internal.jni.TensorNatives;
import dev.tenon.internal.load.NativeLoader;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Where a tensor lives and is computed. Devices are values: compare them with {@code equals}. */
public final class Device {
  private static final Device CPU = new Device(0);

  /** Why {@link #best} last fell back, so that calling it in a loop logs once. */
  private static volatile String lastFallback = "";

  /** 0 for the CPU, and one more than its ordinal for a GPU. */
  private final int id;

  private Device(int id) {
    this.id = id;
  }

  static Device fromId(int id) {
    return id == 0 ? CPU : new Device(id);
  }

  int id() {
    return id;
  }

  /** Returns the CPU. */
  public static Device cpu() {
    return CPU;
  }

  /**
   * Returns the NVIDIA GPU with this ordinal, counted from 0. It needs nothing but its driver.
   *
   * @throws NativeLoadError with the cause and its fix, if that GPU can't be used
   */
  public static Device cuda(int ordinal) {
    if (ordinal < 0) {
      throw new IllegalArgumentException("cuda: the ordinal must not be negative: " + ordinal);
    }
    NativeLoader.ensureLoaded();
    GpuNatives.open(ordinal, CudaSettings.json());
    return new Device(ordinal + 1);
  }

  /**
   * Returns the first GPU that works, or else the CPU, and logs why: as a warning if the machine
   * has NVIDIA hardware. The setting {@code tenon.device} overrides the choice.
   *
   * @throws NativeLoadError if the settings are wrong, or ask for a GPU that can't be used
   */
  public static Device best() {
    NativeLoader.ensureLoaded();
    String setting = Settings.get("tenon.device");
    String choice = setting == null ? "auto" : setting.strip().toLowerCase(Locale.ROOT);
    if (choice.equals("auto")) {
      return firstGpuOrCpu();
    } else if (choice.equals("cpu")) {
      return CPU;
    } else if (choice.equals("cuda")) {
      return firstGpu();
    } else if (choice.matches("cuda:[0-9]{1,9}")) {
      return cuda(Integer.parseInt(choice.substring("cuda:".length())));
    }
    throw RuntimeSettings.invalid("tenon.device", "auto, cpu, cuda or cuda:N");
  }

  private static Device firstGpu() {
    int count = GpuNatives.count(CudaSettings.json());
    try {
      return cuda(0);
    } catch (NativeLoadError first) {
      for (int ordinal = 1; ordinal < count; ordinal++) {
        try {
          return cuda(ordinal);
        } catch (NativeLoadError another) {
          first.addSuppressed(another);
        }
      }
      throw first;
    }
  }

  private static Device firstGpuOrCpu() {
    try {
      return firstGpu();
    } catch (NativeLoadError e) {
      if (CudaSettings.areToBlame(e.report())) {
        throw e;
      }
      StringJoiner why = new StringJoiner("\n", "using the CPU: ", "").add(e.getMessage());
      for (Throwable another : e.getSuppressed()) {
        why.add(another.getMessage());
      }
      logFallback(why.toString());
      return CPU;
    }
  }

  private static void logFallback(String why) {
    if (!why.equals(lastFallback)) {
      lastFallback = why;
      if (NvidiaHardware.present()) {
        Log.warn(why);
      } else {
        Log.detail(why);
      }
    }
  }

  /** Returns whether this is the CPU. */
  public boolean isCpu() {
    return id == 0;
  }

  /**
   * Waits until this device has done all the work that was asked of it. Reading a tensor waits by
   * itself, so this is for timing.
   */
  public void synchronize() {
    NativeLoader.ensureLoaded();
    TensorNatives.synchronize(id);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Device && ((Device) other).id == id;
  }

  @Override
  public int hashCode() {
    return id;
  }

  /** Returns {@code cpu}, or a name such as {@code cuda:0}. */
  @Override
  public String toString() {
    return isCpu() ? "cpu" : "cuda:" + (id - 1);
  }
}
