package dev.tenon.internal.explain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tenon.Finding.Severity;
import dev.tenon.Report;
import dev.tenon.internal.FindingBuilder;
import dev.tenon.internal.ReportBuilder;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** The native libraries of a jar, and of the jars in it, unpacked into a temporary folder. */
final class Archive implements AutoCloseable {
  private static final Pattern ARCHIVE = Pattern.compile("(?is).*\\.(jar|war|ear|aar|zip|whl)");
  private static final Pattern LIBRARY =
      Pattern.compile("(?is).*\\.(dll|dylib|jnilib|so(\\.[0-9.]+)?)");
  private static final List<String> LIBRARY_MAGIC = List.of("\177ELF", "\317\372\355\376");
  private static final int DEEPEST_NESTING = 2;
  private static final int MOST_FILES = 5000;
  private static final int LONGEST_NAME = 200;

  /** Real libraries pack far less tightly than this; an archive that does better is a bomb. */
  private static final int GREATEST_RATIO = 100;

  private final Path folder;
  private final List<Path> libraries = new ArrayList<>();
  private final List<String> skipped = new ArrayList<>();
  private long bytesLeft;
  private int filesLeft = MOST_FILES;

  Archive() throws IOException {
    folder = Files.createTempDirectory("tenon-explain").toRealPath();
  }

  static boolean isArchive(Path file) {
    // Opening a named pipe would wait for a writer.
    if (!Files.isRegularFile(file)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return magic(in).equals("PK\3\4") || ARCHIVE.matcher(file.toString()).matches();
    } catch (IOException e) {
      // Taken for a library, it gets a finding that says why it can't be read.
      return false;
    }
  }

  void extract(Path jar) throws IOException {
    bytesLeft = Math.max(256L << 20, Files.size(jar) * GREATEST_RATIO);
    extract(jar, folder, 0);
  }

  private void extract(Path jar, Path into, int depth) throws IOException {
    try (ZipFile zip = new ZipFile(jar.toFile(), ISO_8859_1)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String name = entry.getName();
        boolean isArchive = ARCHIVE.matcher(name).matches();
        if (entry.isDirectory() || !(isArchive || isLibrary(zip, entry))) {
          continue;
        }
        Path file = place(into, name);
        if ((isArchive && depth == DEEPEST_NESTING) || !copy(zip, entry, file)) {
          skipped.add(name);
        } else if (isArchive) {
          extractInner(file, name, depth + 1);
        } else {
          libraries.add(file);
        }
      }
    } catch (EOFException | IllegalArgumentException e) {
      throw (ZipException) new ZipException(e.getMessage()).initCause(e);
    }
  }

  private void extractInner(Path jar, String name, int depth) throws IOException {
    try {
      extract(jar, jar.resolveSibling(jar.getFileName() + "!"), depth);
    } catch (ZipException e) {
      skipped.add(name);
    }
    Files.delete(jar);
  }

  private static boolean isLibrary(ZipFile zip, ZipEntry entry) throws IOException {
    if (entry.getName().endsWith(".class")) {
      return false;
    }
    try (InputStream in = zip.getInputStream(entry)) {
      return LIBRARY.matcher(entry.getName()).matches() || LIBRARY_MAGIC.contains(magic(in));
    }
  }

  private static String magic(InputStream in) throws IOException {
    return new String(in.readNBytes(4), ISO_8859_1);
  }

  /** A path below the folder, whatever the entry is called. */
  private static Path place(Path folder, String entry) {
    String name = entry.substring(Math.max(0, entry.length() - LONGEST_NAME));
    Path path = folder;
    for (String part : name.split("[/\\\\]", -1)) {
      path = path.resolve(part.replaceAll("[^\\w.+@=, -]|^\\.+$", "_"));
    }
    return path;
  }

  /** Returns false if the entry is too large, one too many, or clashes with another's name. */
  private boolean copy(ZipFile zip, ZipEntry entry, Path file) throws IOException {
    if (entry.getSize() < 0 || entry.getSize() > bytesLeft || filesLeft-- <= 0) {
      return false;
    }
    for (Path above = file; above != null && !above.equals(folder); above = above.getParent()) {
      if (Files.isRegularFile(above)) {
        return false;
      }
    }
    bytesLeft -= entry.getSize();
    Files.createDirectories(file.resolveSibling(""));
    CRC32 checksum = new CRC32();
    try (InputStream in = zip.getInputStream(entry);
        OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE_NEW)) {
      byte[] buffer = new byte[1 << 16];
      // An entry may hold more than it declares.
      for (long left = entry.getSize(); left > 0; left -= buffer.length) {
        int count = in.readNBytes(buffer, 0, (int) Math.min(left, buffer.length));
        if (count == 0) {
          break;
        }
        checksum.update(buffer, 0, count);
        out.write(buffer, 0, count);
      }
    } catch (FileAlreadyExistsException e) {
      return false;
    }
    if (checksum.getValue() != entry.getCrc()) {
      throw new ZipException(entry.getName() + " fails its checksum");
    }
    return true;
  }

  Path folder() {
    return folder;
  }

  List<Path> libraries() {
    return libraries;
  }

  /** A warning of the entries that were not unpacked, if there are any. */
  Report skipped() {
    if (skipped.isEmpty()) {
      return new ReportBuilder().build();
    }
    String summary =
        "entries of the archive were not examined: too large, too many, too deep, or damaged";
    FindingBuilder finding = new FindingBuilder("NOT_JUDGED", Severity.WARNING, summary);
    skipped.stream().limit(5).forEach(name -> finding.evidence("skipped", name));
    return finding.fix("unpack them yourself, and explain each file").toReport();
  }

  @Override
  public void close() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toArray(Path[]::new)) {
        Files.delete(file);
      }
    }
  }
}
