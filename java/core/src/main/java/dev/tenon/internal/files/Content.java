package dev.tenon.internal.files;

import java.io.IOException;
import java.io.OutputStream;

/** Bytes that can be written, as often as asked. */
public interface Content {
  /** Writes all of the bytes, and leaves the stream open. */
  void writeTo(OutputStream out) throws IOException;
}
