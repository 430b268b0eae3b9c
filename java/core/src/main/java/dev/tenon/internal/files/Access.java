package dev.tenon.internal.files;

import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Who may use a file, to be passed on to the file that replaces it. */
final class Access {
  /** What any new file gets. */
  static final Access DEFAULT = new Access(null, List.of());

  private final @Nullable PosixFileAttributes posix;
  private final List<AclEntry> acl;

  private Access(@Nullable PosixFileAttributes posix, List<AclEntry> acl) {
    this.posix = posix;
    this.acl = acl;
  }

  static Access of(Path file) throws IOException {
    PosixFileAttributeView posix = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    if (posix != null) {
      return new Access(posix.readAttributes(), List.of());
    }
    AclFileAttributeView acl = Files.getFileAttributeView(file, AclFileAttributeView.class);
    try {
      return acl == null ? DEFAULT : new Access(null, acl.getAcl());
    } catch (IOException volumeWithoutAcls) {
      return DEFAULT;
    }
  }

  /** What to create the file with, so that no stranger opens it before {@link #grant}. */
  FileAttribute<?>[] first() {
    return posix == null
        ? new FileAttribute<?>[0]
        : new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))
        };
  }

  /** Passes on as much as this user may set and the volume can hold. */
  void grant(Path file) {
    if (posix != null) {
      grantPosix(posix, Files.getFileAttributeView(file, PosixFileAttributeView.class));
    } else if (!acl.isEmpty()) {
      attempt(() -> Files.getFileAttributeView(file, AclFileAttributeView.class).setAcl(acl));
    }
  }

  private static void grantPosix(PosixFileAttributes old, PosixFileAttributeView view) {
    Set<PosixFilePermission> permissions = new HashSet<>(old.permissions());
    if (!attempt(() -> view.setGroup(old.group()))) {
      // They were meant for another group.
      permissions.removeAll(Set.of(GROUP_READ, GROUP_WRITE, GROUP_EXECUTE));
    }
    attempt(() -> view.setPermissions(permissions));
    attempt(() -> view.setOwner(old.owner()));
  }

  private static boolean attempt(Change change) {
    try {
      change.make();
      return true;
    } catch (IOException notAllowed) {
      return false;
    }
  }

  private interface Change {
    void make() throws IOException;
  }
}
