package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.ALL_SURVIVED;
import static dev.tenon.formats.Fixtures.bits;
import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.inFolderThenEmptied;
import static dev.tenon.formats.Fixtures.names;
import static dev.tenon.formats.Fixtures.noise;
import static dev.tenon.formats.Fixtures.program;
import static dev.tenon.formats.Fixtures.small;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.tenon.DType;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.testing.Child;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What holds for every format. */
class ReadWriteTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void viewsAreWrittenRowMajor(Format format) throws IOException {
    Tensor base = noise(DType.INT16, 4, 5, 6);
    for (Tensor view :
        List.of(
            base.permuteDims(2, 0, 1),
            base.flip(1),
            base.slice(0, 1, 3),
            base.slice(1, 2, 2),
            base.broadcastTo(2, 4, 5, 6))) {
      Tensor read = format.read(new ByteArrayInputStream(format.bytes(view)));
      assertThat(exactly(read)).isEqualTo(exactly(view));
    }
  }

  /** Large enough to be gathered in pieces, read by several threads, and proved in stages. */
  @ParameterizedTest
  @EnumSource
  void aLargeViewSurvives(Format format) throws IOException {
    Tensor view = noise(DType.INT64, 1, 1031, 2053).flip(1);
    Path file = folder.resolve("large");
    format.write(file, view);
    assertThat(Arrays.mismatch(bits(format.read(file)), bits(view))).isEqualTo(-1);
    try (InputStream in = Files.newInputStream(file)) {
      assertThat(Arrays.mismatch(bits(format.read(in)), bits(view))).isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTensorOutlivesItsFile(Format format) throws IOException {
    Path file = folder.resolve("x");
    Tensor written = noise(DType.INT32, 100_000);
    format.write(file, written);
    Tensor read = format.read(file);
    Files.write(file, new byte[(int) Files.size(file)], StandardOpenOption.WRITE);
    assertThat(read.arrayEqual(written)).isTrue();
    Files.write(file, new byte[0]);
    assertThat(read.arrayEqual(written)).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void whatIsReadBelongsToTheScope(Format format) throws IOException {
    InputStream in = new ByteArrayInputStream(format.bytes(small()));
    List<Tensor> read = new ArrayList<>();
    Scope.run(() -> read.add(format.read(in)));
    assertThat(read.get(0).isClosed()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void aMissingFileOrFolderIsJavasOwnException(Format format) {
    Path file = folder.resolve("absent/x");
    assertThatThrownBy(() -> format.read(file))
        .isInstanceOf(NoSuchFileException.class)
        .hasMessage(file.toString());
    assertThatThrownBy(() -> format.write(file, small()))
        .isInstanceOf(NoSuchFileException.class)
        .hasMessage(file + ": its folder does not exist");
    assertThatThrownBy(() -> format.read(folder)).hasMessage(folder + ": Is a directory");
    assertThatThrownBy(() -> format.write(folder, small())).hasMessage(folder + ": Is a directory");
  }

  @ParameterizedTest
  @EnumSource
  void worksInAnotherFileSystem(Format format) throws IOException {
    Path zip = folder.resolve("bundle.zip");
    try (FileSystem files = FileSystems.newFileSystem(zip, Map.of("create", "true"))) {
      format.write(files.getPath("größe"), Tensor.scalar(1));
      format.write(files.getPath("größe"), small());
    }
    try (FileSystem files = FileSystems.newFileSystem(zip)) {
      assertThat(names(files.getPath("/"))).containsExactly("größe");
      assertThat(exactly(format.read(files.getPath("größe")))).isEqualTo(exactly(small()));
      assertThatThrownBy(() -> format.read(files.getPath("absent")))
          .isInstanceOf(NoSuchFileException.class);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void worksWithLongPathsThatAreNotAscii() {
    Child jvm = Child.java().property("tenon.device", "cpu");
    assertThat(inFolderThenEmptied(program(jvm, RoundTrip.class, folder, 5), folder))
        .isEqualTo(ALL_SURVIVED + "cpu\n");
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptStopsARead(Format format) throws IOException {
    Path file = folder.resolve("x");
    format.write(file, small());
    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(() -> format.read(file));
    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).isInstanceOf(ClosedByInterruptException.class);
    assertThat(exactly(format.read(file))).isEqualTo(exactly(small()));
  }

  @ParameterizedTest
  @EnumSource
  void nullsAndClosedTensorsAreNamed(Format format) throws IOException {
    Tensor closed = small();
    closed.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> format.write(folder.resolve("x"), closed))
        .withMessageContaining("is closed: close() was called");
    assertThat(names(folder)).isEmpty();
    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            () -> format.read((Path) null),
            () -> format.read((InputStream) null),
            () -> format.write((Path) null, small()),
            () -> format.write((OutputStream) null, small()))) {
      assertThatIllegalArgumentException().isThrownBy(call).withMessageEndingWith("is null");
    }
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "SAFETENSORS")
  void numpyHasNoBfloat16(Format format) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> format.write(out, small().astype(DType.BFLOAT16)))
        .withMessageContaining("astype(DType.FLOAT32), or use Safetensors");
    assertThat(out.size()).isZero();
  }
}
