package dev.tenon.formats;

import dev.tenon.DType;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

final class Fixtures {
  /** What {@link RoundTrip} prints, before the name of the device. */
  static final String ALL_SURVIVED =
      "NPY true\nNPZ true\nNPZ_DEFLATED true\nSAFETENSORS true\n4 files from ";

  private Fixtures() {}

  static Tensor small() {
    return Tensor.of(new float[] {1, -2, 3.5f, 4, 5, 6}, 2, 3);
  }

  /** Random bits, which include NaNs with payloads. */
  static Tensor noise(DType dtype, long... shape) {
    long count = Arrays.stream(shape).reduce(1, (a, b) -> a * b);
    byte[] bytes = new byte[(int) count * dtype.byteSize()];
    new Random(count).nextBytes(bytes);
    for (int i = 0; dtype == DType.BOOL && i < bytes.length; i++) {
      bytes[i] = (byte) (bytes[i] & 1);
    }
    return Tensor.of(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), dtype).reshape(shape);
  }

  static byte[] bits(Tensor tensor) {
    ByteBuffer bytes = ByteBuffer.allocate((int) tensor.size() * tensor.dtype().byteSize());
    tensor.copyTo(bytes.order(ByteOrder.LITTLE_ENDIAN));
    return bytes.array();
  }

  /** Equal for two tensors only if their dtypes, shapes and bits are. */
  static String exactly(Tensor tensor) {
    String hex = HexFormat.of().formatHex(bits(tensor));
    return tensor.dtype() + Arrays.toString(tensor.shape()) + hex;
  }

  /** Equal for two maps only if their order is, too. */
  static List<String> exactly(Map<String, Tensor> tensors) {
    return tensors.entrySet().stream().map(e -> e.getKey() + "=" + exactly(e.getValue())).toList();
  }

  /** Not in the order of the names, nor of the widths. */
  static Map<String, Tensor> several() {
    Map<String, Tensor> tensors = new LinkedHashMap<>();
    tensors.put("mask", Tensor.of(new boolean[] {true, false, true}));
    tensors.put("weight", small());
    tensors.put("empty", Tensor.zeros(DType.FLOAT16, 0, 4));
    tensors.put("größe", Tensor.scalar(Long.MIN_VALUE + 1));
    return tensors;
  }

  static List<String> names(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }

  static Child program(Child jvm, Class<?> main, Object... arguments) {
    return jvm.classPath(Packaged.coreJar(), Packaged.nativeJar(), Packaged.programs())
        .args(main.getName())
        .args(arguments);
  }

  /**
   * Runs {@link RoundTrip}, and deletes its files, which this JVM's locale may be unable to name.
   */
  static String inFolderThenEmptied(Child child, Path folder) {
    child
        .env("LC_ALL", "C.UTF-8")
        .under("sh", "-c", "\"$@\"; s=$?; rm -r \"$0\"/*; exit $s", folder);
    return child.run().expectSuccess().out();
  }

  /** Runs a command of peer.py, and returns what it printed. */
  static String peer(String command, Path path) {
    return Tools.python()
        .env("PYTHONPATH", Tools.provision("wheel", "safetensors==0.8.0"))
        .args(Packaged.root().resolve("tests/formats/src/test/python/peer.py"), command, path)
        .run()
        .expectSuccess()
        .out();
  }
}
