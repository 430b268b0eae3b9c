package dev.tenon.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.Nn;
import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class PyTorchTest {
  @Test
  void everyLayerHasACaseThatAgrees(@TempDir Path record) throws IOException {
    Replayed replayed = Replayed.in(Child.java(), Packaged.nativeJar(), "torch", record);
    assertThat(replayed.covered())
        .containsAll(
            Stream.of(Nn.class.getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()))
                .map(Method::toString)
                .toList());
  }
}
