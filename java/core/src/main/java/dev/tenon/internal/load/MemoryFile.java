package dev.tenon.internal.load;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** Calls {@code memfd_create} through java.lang.foreign, by reflection since Java 11 lacks it. */
final class MemoryFile {
  private static final int FIRST_JAVA = 21;
  private static final int MFD_CLOEXEC = 1;

  private MemoryFile() {}

  /** Returns the descriptor of a new, empty file in memory. It stays open for good. */
  static int create(String label) throws IOException {
    if (Runtime.version().feature() < FIRST_JAVA) {
      throw new IOException("loading from memory needs Java " + FIRST_JAVA + " or later");
    }
    byte[] text = label.getBytes(StandardCharsets.US_ASCII);
    ByteBuffer terminated = ByteBuffer.allocateDirect(text.length + 1).put(text).rewind();
    int descriptor;
    try {
      Object name =
          foreign("MemorySegment").getMethod("ofBuffer", Buffer.class).invoke(null, terminated);
      descriptor = (Integer) memfdCreate().invokeWithArguments(name, MFD_CLOEXEC);
    } catch (Throwable e) {
      Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;
      if (cause instanceof IllegalCallerException) {
        throw LibraryFindings.nativeAccessDenied(cause);
      }
      throw new IOException("memfd_create can't be called: " + cause, cause);
    }
    if (descriptor < 0) {
      throw new IOException("the system refuses memfd_create");
    }
    return descriptor;
  }

  private static MethodHandle memfdCreate() throws ReflectiveOperationException {
    Class<?> linkerType = foreign("Linker");
    Object linker = linkerType.getMethod("nativeLinker").invoke(null);
    Object lookup = linkerType.getMethod("defaultLookup").invoke(linker);
    Object found =
        foreign("SymbolLookup").getMethod("find", String.class).invoke(lookup, "memfd_create");

    Object integer = foreign("ValueLayout").getField("JAVA_INT").get(null);
    Object parameters = Array.newInstance(foreign("MemoryLayout"), 2);
    Array.set(parameters, 0, foreign("ValueLayout").getField("ADDRESS").get(null));
    Array.set(parameters, 1, integer);
    Class<?> signatureType = foreign("FunctionDescriptor");
    Object signature =
        signatureType
            .getMethod("of", foreign("MemoryLayout"), parameters.getClass())
            .invoke(null, integer, parameters);

    Object options = Array.newInstance(foreign("Linker$Option"), 0);
    return (MethodHandle)
        linkerType
            .getMethod(
                "downcallHandle", foreign("MemorySegment"), signatureType, options.getClass())
            .invoke(linker, ((Optional<?>) found).orElseThrow(), signature, options);
  }

  private static Class<?> foreign(String name) throws ClassNotFoundException {
    return Class.forName("java.lang.foreign." + name);
  }
}
