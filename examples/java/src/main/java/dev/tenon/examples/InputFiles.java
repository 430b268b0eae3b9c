package dev.tenon.examples;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CoderResult;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;

/** Reads files, with errors that name the file and the cause. */
final class InputFiles {
  private InputFiles() {}

  static byte[] bytes(Path file) throws IOException {
    try {
      return Files.readAllBytes(file);
    } catch (NoSuchFileException e) {
      throw new IOException(file + ": no such file", e);
    } catch (AccessDeniedException e) {
      throw new IOException(file + ": permission denied", e);
    } catch (IOException e) {
      throw new IOException(file + ": " + e.getMessage(), e);
    }
  }

  private static byte[] unzipped(Path file) throws IOException {
    InputStream stored = new ByteArrayInputStream(bytes(file));
    try (InputStream in = new GZIPInputStream(stored)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new IOException(file + ": is not whole gzip: " + e.getMessage(), e);
    }
  }

  /**
   * Reads UTF-8, or UTF-16 if a byte order mark says so, and leaves the mark out. A name that ends
   * in .gz means gzip.
   */
  static String text(Path file) throws IOException {
    ByteBuffer bytes =
        ByteBuffer.wrap(file.toString().endsWith(".gz") ? unzipped(file) : bytes(file));
    char mark = bytes.limit() < 2 ? 0 : bytes.getChar(0);
    Charset charset = mark == 0xFEFF ? UTF_16BE : mark == 0xFFFE ? UTF_16LE : UTF_8;
    CharBuffer decoded = CharBuffer.allocate(bytes.limit());
    CoderResult result = charset.newDecoder().decode(bytes, decoded, true);
    String text = decoded.flip().toString();

    // A NUL is valid UTF-8, but in practice it means a binary file, or UTF-16 without its mark.
    int fault = text.indexOf(0) >= 0 ? text.indexOf(0) : result.isError() ? text.length() : -1;
    if (fault >= 0) {
      long line = (text.substring(0, fault) + "?").lines().count();
      throw new IOException(
          file + ": line " + line + " is not " + charset + " text; save the file as UTF-8");
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  /** Reads lines that end in LF, CRLF or CR, empty ones included. */
  static List<String> lines(Path file) throws IOException {
    return text(file).lines().collect(Collectors.toList());
  }

  /** Reads a list with one entry a line, which must have just as many as the model expects. */
  static List<String> entries(Path file, long expected) throws IOException {
    List<String> entries =
        text(file).stripTrailing().lines().map(String::strip).collect(Collectors.toList());
    if (entries.size() != expected) {
      throw new IOException(
          file + ": has " + entries.size() + " lines, but the model needs " + expected);
    }
    return entries;
  }
}
