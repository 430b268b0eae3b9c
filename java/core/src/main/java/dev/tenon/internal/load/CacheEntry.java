package dev.tenon.internal.load;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One folder of the cache, named by its content: {@code LABEL-HASH-SIZE-CRC}. */
final class CacheEntry {
  private static final int HASH_DIGITS = 16;
  private static final long DAY_MILLIS = 24L * 60 * 60 * 1000;

  final String name;
  final List<Payload> files;

  /** The size and checksum count too, since a packager may re-sign a file after it was hashed. */
  CacheEntry(String label, String hash, List<Payload> files) {
    long size = 0;
    long crc = 0;
    for (Payload file : files) {
      size += file.size;
      crc = crc * 31 + file.crc;
    }
    String digits = (hash + "0".repeat(HASH_DIGITS)).substring(0, HASH_DIGITS);
    this.name = plain(label + "-" + digits) + "-" + size + "-" + hex8(crc);
    this.files = files;
  }

  /** Keeps to characters that any file system takes, and that lead to no other folder. */
  static String plain(String text) {
    char[] name = text.toCharArray();
    for (int i = 0; i < name.length; i++) {
      char c = name[i];
      if (c > 'z' || !(Character.isLetterOrDigit(c) || c == '-' || (c == '.' && i > 0))) {
        name[i] = '_';
      }
    }
    return new String(name);
  }

  static String hex8(long value) {
    return Long.toHexString((value & 0xffffffffL) | 1L << 32).substring(1);
  }

  /** Returns whether a cache holds all the files, whole and private. */
  boolean isIn(Path root) {
    Path folder = root.resolve(name);
    try {
      Privacy.requirePrivate(folder);
    } catch (IOException absentOrShared) {
      return false;
    }
    for (Payload file : files) {
      if (!isIntact(file, folder.resolve(file.name))) {
        return false;
      }
    }
    return true;
  }

  static boolean isIntact(Payload payload, Path file) {
    try {
      Privacy.requirePrivate(file);
      // The size also keeps a FIFO from being opened, which would block.
      return Files.size(file) == payload.size && payload.matches(file);
    } catch (IOException absentOrShared) {
      return false;
    }
  }

  /** Notes, once a day, that the entry is still wanted, and takes that occasion to prune. */
  void markUsed(Path root) {
    File folder = root.resolve(name).toFile();
    long now = System.currentTimeMillis();
    if (now - folder.lastModified() > DAY_MILLIS && folder.setLastModified(now)) {
      Pruner.prune(root);
    }
  }
}
