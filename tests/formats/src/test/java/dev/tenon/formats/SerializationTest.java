package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.bits;
import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.noise;
import static dev.tenon.formats.Fixtures.small;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.DType;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class SerializationTest {
  @TempDir Path folder;

  static byte[] serialize(Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    }
    return bytes.toByteArray();
  }

  static Object deserialize(byte[] bytes) throws IOException, ClassNotFoundException {
    return new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
  }

  /** The stream of {@code small()}, with some of its bytes replaced. */
  private static byte[] edited(String old, String replacement) throws IOException {
    String stream = new String(serialize(small()), ISO_8859_1);
    assertThat(stream).containsOnlyOnce(old);
    return stream.replace(old, replacement).getBytes(ISO_8859_1);
  }

  private static String size(long size) {
    return new String(ByteBuffer.allocate(8).putLong(size).array(), ISO_8859_1);
  }

  @ParameterizedTest
  @EnumSource
  void everyDtypeAndShapeSurvives(DType dtype) throws Exception {
    for (Tensor tensor :
        List.of(
            noise(dtype), noise(dtype, 2, 0), noise(dtype, 70_001), noise(dtype, 3, 4).flip(1))) {
      assertThat(exactly((Tensor) deserialize(serialize(tensor)))).isEqualTo(exactly(tensor));
    }
  }

  @Test
  void sharingIsKeptAndNoScopeOwnsTheCopy() throws Exception {
    Tensor tensor = small();
    byte[] bytes = serialize(new Tensor[] {tensor, tensor});
    List<Tensor> copies = new ArrayList<>();
    Scope.run(() -> copies.addAll(List.of((Tensor[]) deserialize(bytes))));
    assertThat(copies.get(0)).isSameAs(copies.get(1));
    tensor.close();
    assertThat(exactly(copies.get(0))).isEqualTo(exactly(small()));
    assertThatIllegalStateException()
        .isThrownBy(() -> serialize(tensor))
        .withMessageContaining("closed");
  }

  @Test
  void aNewerOrImpossibleStreamIsRefused() throws IOException {
    Map<String, byte[]> streams =
        Map.of(
            "needs a newer Tenon", edited("\1\2" + size(2), "\2\2" + size(2)),
            "FLOAT99", edited("FLOAT32", "FLOAT99"),
            "[-2, 3]", edited(size(2), size(-2)),
            "overflows", edited(size(2), size(Long.MAX_VALUE)));
    streams.forEach(
        (cause, bytes) ->
            assertThatThrownBy(() -> deserialize(bytes))
                .isInstanceOf(InvalidObjectException.class)
                .hasMessageContaining(cause));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 3, 1 << 20, 1L << 40})
  void aStreamThatMisstatesItsSizeIsRefused(long rows) throws IOException {
    byte[] bytes = edited(size(2), size(rows));
    assertThatThrownBy(() -> deserialize(bytes))
        .isInstanceOf(InvalidObjectException.class)
        .hasMessage(
            "the stream has too %s elements for FLOAT32[%d, 3]", rows < 2 ? "many" : "few", rows);
  }

  @Test
  void aProxyThatWasNeverReadIsRefused() throws Exception {
    Method resolve = Class.forName("dev.tenon.SerializedTensor").getDeclaredMethod("readResolve");
    Constructor<?> proxy = resolve.getDeclaringClass().getDeclaredConstructor(Tensor.class);
    AccessibleObject.setAccessible(new AccessibleObject[] {resolve, proxy}, true);
    assertThatThrownBy(() -> resolve.invoke(proxy.newInstance((Tensor) null)))
        .hasCauseInstanceOf(InvalidObjectException.class);
  }

  @Test
  void everyPrefixIsRefused() throws IOException {
    byte[] whole = serialize(small());
    for (int length = 0; length < whole.length; length++) {
      byte[] prefix = Arrays.copyOf(whole, length);
      assertThatIOException().as("%d bytes", length).isThrownBy(() -> deserialize(prefix));
    }
  }

  @Test
  void seededDamageGivesATensorOrACheckedException() throws IOException {
    byte[] whole = serialize(small());
    // What comes before is the JDK's to parse.
    int start = new String(whole, ISO_8859_1).indexOf("\1\2" + size(2));
    Random random = new Random(11);
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
      byte[] bytes = whole.clone();
      bytes[random.nextInt(start, bytes.length - 1)] = (byte) random.nextInt();
      try (Tensor read = (Tensor) deserialize(bytes)) {
        assertThat(bits(read)).as("round %d", round).hasSize(24);
      } catch (IOException | ClassNotFoundException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(500, 1999);
  }

  @Test
  void aStreamCannotNameTheTensorClassItself() throws IOException {
    String proxy = "dev.tenon.SerializedTensor";
    byte[] bytes = edited((char) proxy.length() + proxy, "\20dev.tenon.Tensor");
    assertThatThrownBy(() -> deserialize(bytes)).isInstanceOf(InvalidObjectException.class);
  }

  @Test
  void anotherJvmGetsTheElementsOrNothingButNeverAHandle() {
    List<String> printed = new ArrayList<>();
    for (String step : List.of("write", "read")) {
      Child jvm = Child.java().args("-cp", System.getProperty("java.class.path"));
      for (String opened : List.of("java.lang", "java.lang.ref")) {
        jvm.args("--add-opens", "java.base/" + opened + "=ALL-UNNAMED");
      }
      jvm.args(OtherJvm.class.getName(), step, folder);
      printed.addAll(jvm.run().expectSuccess().out().lines().toList());
    }
    assertThat(printed)
        .containsExactly(
            "JAVA gives [4, 2]",
            "KRYO_THROUGH_JAVA gives [4, 2]",
            "KRYO_FIELDS is refused",
            "KRYO_TRANSIENT_FIELDS is refused",
            "its own tensor is [7, 7]");
  }
}
