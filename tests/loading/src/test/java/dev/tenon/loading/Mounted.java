package dev.tenon.loading;

import dev.tenon.testing.Child;
import dev.tenon.testing.Tools;
import java.nio.file.Path;

/** Mounts that one child alone sees, in a namespace of its own. They bind root too. */
final class Mounted {
  private final StringBuilder script = new StringBuilder("set -e\n");

  Mounted() {
    requireNamespaces();
  }

  static void requireNamespaces() {
    Tools.require(
        Child.command("sh", "-c", "unshare -Urm true").run().status() == 0,
        "this test needs `unshare -Urm`, that is, user namespaces");
  }

  /** Puts an empty file system over a folder. */
  Mounted tmpfs(Object folder, String options) {
    script.append("mount -t tmpfs -o mode=755,%s tmpfs '%s'\n".formatted(options, folder));
    return this;
  }

  /** Keeps a folder's files, and the mounts below it, but changes its own mount's options. */
  Mounted remount(Object folder, String options) {
    script.append("mount --rbind '%1$s' '%1$s'\n".formatted(folder));
    script.append("mount -o remount,bind,%s '%s'\n".formatted(options, folder));
    return this;
  }

  Mounted bind(Path file, String over) {
    script.append("mount --bind '%s' '%s'\n".formatted(file, over));
    return this;
  }

  /** Spoils a folder: {@code absent}, or any options of tmpfs. */
  Mounted spoil(Path folder, String how) {
    if (!how.equals("absent")) {
      return tmpfs(folder, how);
    }
    script.append("rmdir '%s' 2>/dev/null || true\n".formatted(folder));
    return this;
  }

  /** Makes the machine's temporary folders read-only; the jars may lie in one of them. */
  Mounted withoutSystemFolders() {
    return remount("/tmp", "ro").remount("/var/tmp", "ro");
  }

  Child around(Child child) {
    return child.under("unshare", "-Urm", "sh", "-c", script + "exec \"$@\"", "sh");
  }
}
