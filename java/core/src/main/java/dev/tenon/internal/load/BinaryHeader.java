package dev.tenon.internal.load;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** What the start of an ELF, PE or Mach-O file says: enough to judge Tenon's own library. */
final class BinaryHeader {
  private static final int HEAD_BYTES = 1 << 16;
  private static final String MANGLED = "its header is mangled";

  private final ByteBuffer head;
  private final long size;
  private String os = "";
  private String arch = "";

  /** Why the file is no whole library, if it isn't. */
  @Nullable String damage;

  private BinaryHeader(byte[] head, long size) {
    this.head = ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN);
    this.size = size;
  }

  static BinaryHeader read(InputStream in, long size) throws IOException {
    BinaryHeader header = new BinaryHeader(in.readNBytes(HEAD_BYTES), size);
    try {
      header.parse();
    } catch (IndexOutOfBoundsException e) {
      header.damage = size < HEAD_BYTES ? "it is cut short, at " + size + " bytes" : MANGLED;
    }
    return header;
  }

  private void parse() {
    int magic = head.getInt(0);
    if (magic == 0x464c457f) {
      parseElf();
    } else if ((magic & 0xffff) == 0x5a4d) {
      parsePe();
    } else if (magic == 0xfeedfacf) {
      parseMachO();
    } else if (magic == 0xbebafeca) {
      os = "macos"; // A universal binary, for several processors.
    } else {
      damage = "it does not start as a shared library does";
    }
  }

  private void parseElf() {
    os = "linux";
    arch = archName(head.getShort(18), 62, 183);
    if (head.get(4) != 2 || head.get(5) != 1) {
      return; // 32-bit or big-endian: Tenon has no such build.
    }
    int programHeaderBytes = 56;
    if (head.getShort(54) != programHeaderBytes) {
      damage = MANGLED;
      return;
    }
    for (int i = 0; i < head.getShort(56); i++) {
      int segment = head.getInt(32) + i * programHeaderBytes;
      requireWithinFile(head.getLong(segment + 8), head.getLong(segment + 32));
    }
  }

  private void parsePe() {
    os = "windows";
    int pe = head.getInt(60);
    if (head.getInt(pe) != 0x4550) {
      damage = MANGLED;
      return;
    }
    arch = archName(head.getChar(pe + 4), 0x8664, 0xaa64);
    for (int i = 0; i < head.getChar(pe + 6); i++) {
      int section = pe + 24 + head.getChar(pe + 20) + i * 40;
      requireWithinFile(head.getInt(section + 20), head.getInt(section + 16));
    }
  }

  private void parseMachO() {
    os = "macos";
    arch = archName(head.getInt(4), 0x01000007, 0x0100000c);
    int segment64 = 0x19;
    int command = 32;
    for (int i = 0; i < head.getChar(16); i++) {
      if (head.getInt(command) == segment64) {
        requireWithinFile(head.getLong(command + 40), head.getLong(command + 48));
      }
      command += head.getInt(command + 4);
    }
  }

  private static String archName(int machine, int x64, int arm64) {
    if (machine == x64) {
      return "x86_64";
    }
    return machine == arm64 ? "aarch64" : "another processor";
  }

  private void requireWithinFile(long offset, long length) {
    if (offset < 0 || length < 0) {
      damage = MANGLED;
    } else if (length > 0 && length > size - offset) {
      damage = "it is cut short, at " + size + " bytes";
    }
  }

  /** A build made by hand for a platform without a jar is left for the system to judge. */
  boolean suits(Platform platform) {
    return !platform.isSupported()
        || (os.equals(platform.os) && (arch.isEmpty() || arch.equals(platform.arch)));
  }

  /** Returns whether this is a Linux library for the other C library than the platform's. */
  boolean needsOtherLibc(Platform platform) {
    String text = new String(head.array(), StandardCharsets.ISO_8859_1);
    boolean glibc = text.contains("\0libc.so.6\0");
    boolean musl = text.contains("\0libc.so\0") || text.contains("\0libc.musl-");
    return platform.os.equals("linux") && (platform.musl ? glibc : musl);
  }

  /** Names the platform that the file was built for. */
  String target() {
    return arch.isEmpty() ? os : os + " on " + arch;
  }
}
