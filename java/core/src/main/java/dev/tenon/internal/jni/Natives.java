package dev.tenon.internal.jni;

import dev.tenon.NativeLoadError;
import dev.tenon.Report;
import dev.tenon.TensorMemoryException;
import dev.tenon.internal.Log;
import dev.tenon.internal.RuntimeSettings;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The base of every class with native methods. The library calls back through whichever class it
 * was entered by, so it holds no reference that would keep a class loader alive.
 */
public class Natives {
  private static volatile @Nullable MemoryPressure pressure;

  Natives() {}

  /** Returns the identity of the build that the loaded library came from. */
  public static native String buildId();

  /** Binds all other native methods and passes the settings down. May be called again. */
  public static void start(MemoryPressure listener) {
    pressure = listener;
    bindClass(Natives.class);
    bindClass(TensorNatives.class);
    bindClass(GradNatives.class);
    bindClass(FusedNatives.class);
    bindClass(MutableNatives.class);
    bindClass(DataNatives.class);
    bindClass(FileNatives.class);
    bindClass(ExplainNatives.class);
    bindClass(ResolveNatives.class);
    bindClass(GpuNatives.class);
    bindClass(TokenizerNatives.class);
    // A bad setting should fail the load, and not the first tensor.
    RuntimeSettings.tracesTensors();
    configure(Log.nativeLevel(), RuntimeSettings.threads(), RuntimeSettings.memoryLimit());
  }

  /** Passes on the records that the library's own threads have logged since the last call. */
  public static native void deliverLog();

  /** Collects garbage through the JVM's tool interface, if it has one. */
  public static native void forceCollection();

  /** Runs a task below a native frame, which keeps a virtual thread on its carrier throughout. */
  public static void whilePinned(Runnable task) {
    runPinned(new Task(task));
  }

  /** A native image lets JNI find a method only in a class that has a name, as no lambda has. */
  private static final class Task implements Runnable {
    private final Runnable body;

    Task(Runnable body) {
      this.body = body;
    }

    @Override
    public void run() {
      body.run();
    }
  }

  /** Names all of this class loader's tensors, for the library to free if it is collected. */
  public static native void freeOnUnload(long[] ids);

  static void bindClass(Class<? extends Natives> type) {
    String name = type.getName();
    bind(type, name.substring(name.lastIndexOf('.') + 1));
  }

  private static native void bind(Object type, String simpleName);

  private static native void runPinned(Object task);

  private static native void configure(int logLevel, int threads, long memoryLimit);

  /** Called by the library to fail a native method. */
  static void raise(int kind, String message, long[] numbers) throws IOException {
    switch (kind) {
      case FailureKind.ARGUMENT:
        throw new IllegalArgumentException(message);
      case FailureKind.STATE:
        throw new IllegalStateException(message);
      case FailureKind.IO:
        throw new IOException(message);
      case FailureKind.MEMORY:
        throw new TensorMemoryException(message, numbers[0], numbers[1], numbers[2]);
      case FailureKind.LOAD:
        throw new NativeLoadError(Report.fromJson(message));
      default:
        throw new RuntimeException("a bug in Tenon, please report it: " + message);
    }
  }

  /** Called by the library when its byte count asks for a collection. */
  static boolean collect(boolean insist, long growth) {
    MemoryPressure listener = pressure;
    return listener != null && listener.relieve(insist, growth);
  }

  /** Called by the library with each log record. */
  static void log(int level, String message) {
    Log.fromNative(level, message);
  }
}
