package dev.tenon.internal.files;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.LocalDateTime;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Zips npy files. It is never closed, since that would close the caller's stream. */
public final class NpzWriter extends ZipOutputStream {
  /** The longest name of a tensor in UTF-8: a zip's limit, less {@code .npy}. */
  public static final int MAX_NAME_BYTES = 0xffff - 4;

  /**
   * Beyond 1 GiB the reader takes a ratio above 256 for a bomb. The fastest level can't reach that,
   * so it is used from well below, and Tenon reads whatever it wrote.
   */
  private static final long LARGE_BYTES = 1 << 29;

  private static final int BUFFER_BYTES = 1 << 16;

  /** Fixed, so that equal tensors give equal files. The JDK treats 1 January as out of range. */
  private static final LocalDateTime TIME = LocalDateTime.of(1980, 2, 1, 0, 0);

  private NpzWriter(OutputStream out) {
    super(new BufferedOutputStream(out, BUFFER_BYTES));
    buf = new byte[BUFFER_BYTES];
  }

  /** Returns an archive in which the arrays are stored as they are. */
  public static Content stored(Map<String, Content> arrays) {
    return out -> new NpzWriter(out).writeAll(arrays, STORED, Deflater.NO_COMPRESSION);
  }

  /** Returns an archive in which the arrays, of about this many bytes in all, are deflated. */
  public static Content deflated(Map<String, Content> arrays, double bytes) {
    int level = bytes < LARGE_BYTES ? Deflater.DEFAULT_COMPRESSION : Deflater.BEST_SPEED;
    return out -> new NpzWriter(out).writeAll(arrays, DEFLATED, level);
  }

  private void writeAll(Map<String, Content> arrays, int method, int level) throws IOException {
    try {
      setLevel(level);
      for (Map.Entry<String, Content> array : arrays.entrySet()) {
        ZipEntry entry = new ZipEntry(array.getKey() + ".npy");
        entry.setTimeLocal(TIME);
        entry.setMethod(method);
        if (method == STORED) {
          // These come before the bytes, and a stream can't go back.
          Measure measure = new Measure();
          array.getValue().writeTo(measure);
          entry.setSize(measure.size);
          entry.setCrc(measure.crc.getValue());
        }
        putNextEntry(entry);
        array.getValue().writeTo(this);
      }
      finish();
      flush();
    } finally {
      def.end();
    }
  }

  private static final class Measure extends OutputStream {
    final CRC32 crc = new CRC32();
    long size;

    @Override
    public void write(byte[] bytes, int start, int count) {
      crc.update(bytes, start, count);
      size += count;
    }

    @Override
    public void write(int value) {
      crc.update(value);
      size++;
    }
  }
}
