/** Tensors for the JVM, on the CPU or an NVIDIA GPU. */
@SuppressWarnings("module") // The native modules depend on this one, so they are compiled after it.
module dev.tenon {
  requires static java.desktop;
  requires static org.jspecify;

  exports dev.tenon;
  exports dev.tenon.internal.interop;
  exports dev.tenon.internal.spi to
      dev.tenon.natives.linux_aarch64,
      dev.tenon.natives.linux_x86_64,
      dev.tenon.natives.linux_x86_64_musl,
      dev.tenon.natives.macos_aarch64,
      dev.tenon.natives.macos_x86_64,
      dev.tenon.natives.windows_x86_64;

  uses dev.tenon.internal.spi.NativeJar;
}
