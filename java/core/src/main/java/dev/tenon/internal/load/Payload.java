package dev.tenon.internal.load;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Path;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;

/**
 * A file to be extracted, with the size and CRC-32 by which its copies are checked. A jar lists
 * both for free. They catch accidents; it is the cache's privacy that keeps other users out.
 */
final class Payload {
  private static final int BUFFER_BYTES = 1 << 16;

  final String name;
  final URL url;
  final long size;
  final long crc;

  Payload(String name, URL url, long size, long crc) {
    this.name = name;
    this.url = url;
    this.size = size;
    this.crc = crc;
  }

  /** Describes a resource, reading it only if it is not a jar entry. */
  static Payload of(String name, URL url) throws IOException {
    URLConnection connection = connect(url);
    try (InputStream in = connection.getInputStream()) {
      if (connection instanceof JarURLConnection) {
        ZipEntry entry = ((JarURLConnection) connection).getJarEntry();
        if (entry != null && entry.getSize() >= 0 && entry.getCrc() >= 0) {
          return new Payload(name, url, entry.getSize(), entry.getCrc());
        }
      }
      CRC32 crc = new CRC32();
      long size = digest(in, crc);
      return new Payload(name, url, size, crc.getValue());
    }
  }

  /**
   * A cached connection would keep the jar open, and go on reading the old one after a redeploy.
   */
  static URLConnection connect(URL url) throws IOException {
    URLConnection connection = url.openConnection();
    connection.setUseCaches(false);
    return connection;
  }

  private static long digest(InputStream in, CRC32 crc) throws IOException {
    byte[] buffer = new byte[BUFFER_BYTES];
    long size = 0;
    for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
      crc.update(buffer, 0, count);
      size += count;
    }
    return size;
  }

  /** Returns whether a file has this content. */
  boolean matches(Path file) {
    try (InputStream in = new FileInputStream(file.toFile())) {
      CRC32 actual = new CRC32();
      return digest(in, actual) == size && actual.getValue() == crc;
    } catch (IOException unreadable) {
      return false;
    }
  }

  /**
   * Writes the content. An IOException is the destination's fault, so another may be tried; a fault
   * of the source is a NativeLoadError.
   */
  void copyTo(OutputStream out) throws IOException {
    CRC32 actual = new CRC32();
    byte[] buffer = new byte[BUFFER_BYTES];
    try (InputStream in = open()) {
      for (int count = read(in, buffer); count >= 0; count = read(in, buffer)) {
        actual.update(buffer, 0, count);
        out.write(buffer, 0, count);
      }
    }
    if (actual.getValue() != crc) {
      throw PackagingFindings.unreadable(url, new IOException("its checksum is wrong"));
    }
  }

  InputStream open() {
    try {
      return connect(url).getInputStream();
    } catch (IOException e) {
      throw PackagingFindings.unreadable(url, e);
    }
  }

  private int read(InputStream in, byte[] buffer) {
    try {
      return in.read(buffer);
    } catch (IOException e) {
      throw PackagingFindings.unreadable(url, e);
    }
  }
}
