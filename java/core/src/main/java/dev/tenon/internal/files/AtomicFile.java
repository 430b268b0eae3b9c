package dev.tenon.internal.files;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.tenon.internal.Patience;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Replaces a file all at once, by writing beside it and renaming. */
public final class AtomicFile {
  /** Linux's own limit. */
  private static final int MAX_LINKS = 40;

  private AtomicFile() {}

  /** Leaves either the old file or the whole new one, whatever fails. */
  public static void write(Path file, Content content) throws IOException {
    try {
      BasicFileAttributes old = attributes(file);
      if (old != null && old.isDirectory()) {
        throw new FileSystemException(file.toString(), null, "Is a directory");
      }
      Path target = followLinks(file);
      String descriptor = descriptorOf(file);
      if (descriptor.equals("1") || descriptor.equals("2")) {
        // Through the descriptor itself, so that it goes on after what a shell's file has already.
        (descriptor.equals("1") ? System.out : System.err).flush();
        content.writeTo(
            new FileOutputStream(descriptor.equals("1") ? FileDescriptor.out : FileDescriptor.err));
      } else if (old != null
          && old.isRegularFile()
          && !descriptor.isEmpty()
          && Files.exists(target)) {
        try (OutputStream out = Files.newOutputStream(file, APPEND)) {
          content.writeTo(out);
        }
      } else if (old != null && !(old.isRegularFile() && Files.exists(target))) {
        // A pipe, a device, or an open file that has no name: nothing that a rename could replace.
        try (OutputStream out = Files.newOutputStream(file)) {
          content.writeTo(out);
        }
      } else if (old != null && !Files.isWritable(target) && isLocal(target)) {
        // A rename would take no notice.
        throw new AccessDeniedException(file.toString(), null, "the file is read-only");
      } else if (old == null && lacksFolder(target)) {
        throw new NoSuchFileException(file.toString(), null, "its folder does not exist");
      } else {
        replace(target, old != null, content);
      }
    } catch (IOException e) {
      throw Port.naming(file, e);
    }
  }

  private static void replace(Path target, boolean exists, Content content) throws IOException {
    String unique = Long.toHexString(ThreadLocalRandom.current().nextLong());
    Path draft = target.resolveSibling(".tenon-" + unique + ".tmp");
    try {
      if (isLocal(target)) {
        writeDurably(draft, exists ? Access.of(target) : Access.DEFAULT, content);
      } else {
        try (OutputStream out = Files.newOutputStream(draft, CREATE_NEW, WRITE)) {
          content.writeTo(out);
        }
      }
      try {
        Patience.move(draft, target, ATOMIC_MOVE, REPLACE_EXISTING);
      } catch (AtomicMoveNotSupportedException | UnsupportedOperationException e) {
        Files.move(draft, target, REPLACE_EXISTING);
      }
    } catch (Throwable e) {
      try {
        Files.deleteIfExists(draft);
      } catch (IOException | RuntimeException second) {
        e.addSuppressed(second);
      }
      throw e;
    }
  }

  private static void writeDurably(Path draft, Access access, Content content) throws IOException {
    try (FileChannel channel = FileChannel.open(draft, Set.of(CREATE_NEW, WRITE), access.first())) {
      access.grant(draft);
      content.writeTo(new ChannelStream(channel));
      // Without this, a power cut could keep the rename and lose the bytes.
      channel.force(true);
    }
  }

  /** The number of the open descriptor that a path such as /dev/stdout stands for, or else "". */
  private static String descriptorOf(Path file) throws IOException {
    Path link = file;
    for (int links = 0; links < MAX_LINKS && isLocal(link); links++) {
      if (link.toAbsolutePath().normalize().toString().matches("/(dev|proc/self)/fd/\\d+")) {
        return String.valueOf(link.getFileName());
      } else if (!Files.isSymbolicLink(link)) {
        break;
      }
      link = link.resolveSibling(Files.readSymbolicLink(link));
    }
    return "";
  }

  /** Unlike {@code toRealPath}, this also follows a link to a file that is yet to be made. */
  private static Path followLinks(Path file) throws IOException {
    Path target = file;
    for (int links = 0; Files.isSymbolicLink(target); links++) {
      if (links == MAX_LINKS) {
        throw new FileSystemException(file.toString(), null, "Too many levels of symbolic links");
      }
      target = target.resolveSibling(Files.readSymbolicLink(target));
    }
    return target;
  }

  private static @Nullable BasicFileAttributes attributes(Path file) throws IOException {
    try {
      return Files.readAttributes(file, BasicFileAttributes.class);
    } catch (NoSuchFileException e) {
      return null;
    }
  }

  private static boolean lacksFolder(Path file) {
    return isLocal(file) && file.getParent() != null && Files.notExists(file.getParent());
  }

  private static boolean isLocal(Path file) {
    return file.getFileSystem() == FileSystems.getDefault();
  }
}
