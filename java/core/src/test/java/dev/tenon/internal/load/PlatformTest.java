package dev.tenon.internal.load;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlatformTest {
  @ParameterizedTest
  @CsvSource({
    "Linux, amd64, linux-x86_64, libtenon.so",
    "Linux, aarch64, linux-aarch64, libtenon.so",
    "Windows 11, amd64, windows-x86_64, tenon.dll",
    "Windows Server 2022, amd64, windows-x86_64, tenon.dll",
    "Mac OS X, aarch64, macos-aarch64, libtenon.dylib",
    // Under Rosetta, too, the JVM reports its own architecture.
    "Mac OS X, x86_64, macos-x86_64, libtenon.dylib",
    "Darwin, arm64, macos-aarch64, libtenon.dylib",
    "FreeBSD, amd64, freebsd-x86_64, libtenon.so",
  })
  void followsTheJvmsOwnProperties(String os, String arch, String classifier, String library) {
    Platform platform = Platform.of(os, arch, "");
    assertThat(platform.classifier()).isEqualTo(classifier);
    assertThat(platform.libraryName()).isEqualTo(library);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "Debian, /usr/lib/x86_64-linux-gnu/libc.so.6 /usr/lib64/ld-linux-x86-64.so.2, linux-x86_64",
    "CentOS 7, /usr/lib64/libc-2.17.so /usr/lib64/ld-2.17.so, linux-x86_64",
    "a user named musl, /home/musl/jdk/bin/java /lib64/libc.so.6, linux-x86_64",
    "Alpine, /lib/ld-musl-x86_64.so.1, linux-x86_64-musl",
    "Alpine with gcompat, /lib/libgcompat.so.0 /lib/ld-musl-x86_64.so.1, linux-x86_64-musl",
    "Alpine with glibc, /usr/glibc-compat/lib/libc.so.6 /lib/ld-musl-x86_64.so.1, linux-x86_64",
    "a musl JVM on Debian, /usr/lib/x86_64-linux-musl/libc.so, linux-x86_64-musl",
    "Void Linux with musl, /usr/lib/libc.so, linux-x86_64-musl",
    "no /proc and a glibc launcher, /lib64/ld-linux-x86-64.so.2 libc.so.6, linux-x86_64",
  })
  void tellsTheCLibraryFromWhatTheProcessHasMapped(String host, String mapped, String classifier) {
    assertThat(Platform.of("Linux", "amd64", mapped).classifier()).as(host).isEqualTo(classifier);
  }
}
