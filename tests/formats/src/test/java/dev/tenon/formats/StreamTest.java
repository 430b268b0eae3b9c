package dev.tenon.formats;

import static dev.tenon.formats.Fixtures.exactly;
import static dev.tenon.formats.Fixtures.noise;
import static dev.tenon.formats.Fixtures.several;
import static dev.tenon.formats.Fixtures.small;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.DType;
import dev.tenon.Npy;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StreamTest {
  @ParameterizedTest
  @EnumSource
  void streamsAreFlushedButNotClosed(Format format) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    format.write(
        new BufferedOutputStream(bytes) {
          @Override
          public void close() {
            throw new AssertionError("closed");
          }
        },
        small());
    AtomicBoolean closed = new AtomicBoolean();
    InputStream trickle =
        new ByteArrayInputStream(bytes.toByteArray()) {
          @Override
          public synchronized int read(byte[] to, int start, int count) {
            return super.read(to, start, Math.min(count, 1));
          }

          @Override
          public void close() {
            closed.set(true);
          }
        };
    assertThat(exactly(format.read(new BufferedInputStream(trickle, 1))))
        .isEqualTo(exactly(small()));
    assertThat(closed).isFalse();
  }

  @Test
  void filesCanFollowEachOtherUntilTheEnd() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Npy.write(out, small());
    Safetensors.write(out, several());
    Safetensors.write(out, Map.of());
    Npy.write(out, Tensor.scalar(7));
    InputStream in = new ByteArrayInputStream(out.toByteArray());
    assertThat(exactly(Npy.read(in))).isEqualTo(exactly(small()));
    assertThat(exactly(Safetensors.read(in))).isEqualTo(exactly(several()));
    assertThat(Safetensors.read(in)).isEmpty();
    assertThat(Npy.read(in).longValue()).isEqualTo(7);
    assertThatThrownBy(() -> Npy.read(in)).isInstanceOf(EOFException.class);
  }

  @ParameterizedTest
  @EnumSource
  void whatAStreamThrowsReachesTheCallerAsItIs(Format format) throws IOException {
    Tensor tensor = noise(DType.INT8, 200_000);
    byte[] whole = format.bytes(tensor);
    for (Throwable failure :
        List.of(new SocketTimeoutException(), new IllegalStateException(), new AssertionError())) {
      for (int good : new int[] {0, 20, whole.length - 1}) {
        InputStream in =
            new SequenceInputStream(
                new ByteArrayInputStream(whole, 0, good), failingInput(failure));
        assertThatThrownBy(() -> format.read(in)).isSameAs(failure);
        assertThatThrownBy(() -> format.write(failingOutput(good, failure), tensor))
            .isSameAs(failure);
      }
    }
    assertThat(format.read(new ByteArrayInputStream(whole)).arrayEqual(tensor)).isTrue();
  }

  @Test
  void aStreamMayUseTenonAndCloseTheTensorBeingWritten() throws IOException {
    Tensor tensor = noise(DType.INT8, 300_000);
    byte[] expected = Format.NPY.bytes(tensor);
    ByteArrayOutputStream out =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void write(byte[] bytes, int start, int count) {
            tensor.close();
            Tensor.ones(DType.INT8, 300_000).close();
            super.write(bytes, start, count);
          }
        };
    Npy.write(out, tensor);
    assertThat(Arrays.mismatch(out.toByteArray(), expected)).isEqualTo(-1);
  }

  private static InputStream failingInput(Throwable failure) {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        return raise(failure);
      }

      @Override
      public int read(byte[] to, int start, int count) throws IOException {
        return raise(failure);
      }
    };
  }

  private static OutputStream failingOutput(int room, Throwable failure) {
    return new OutputStream() {
      int written;

      @Override
      public void write(int value) throws IOException {
        if (++written > room) {
          raise(failure);
        }
      }
    };
  }

  private static int raise(Throwable failure) throws IOException {
    if (failure instanceof IOException checked) {
      throw checked;
    } else if (failure instanceof Error error) {
      throw error;
    }
    throw (RuntimeException) failure;
  }
}
