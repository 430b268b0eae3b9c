package dev.tenon.internal.load;

import dev.tenon.internal.BuildInfo;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** Tenon's library for one platform, as it lies on the class path or module path. */
final class PackagedLibrary {
  private static final String DESCRIPTOR = "library.properties";

  final Payload payload;
  private final Platform platform;
  private final String descriptor;

  private PackagedLibrary(Platform platform, String descriptor, Payload payload) {
    this.platform = platform;
    this.descriptor = descriptor;
    this.payload = payload;
  }

  /** Finds the library of this very build, even behind the jar of another. */
  static PackagedLibrary find(Platform platform) {
    if (!platform.isSupported()) {
      throw PackagingFindings.unsupported(platform);
    }
    PackagedLibrary library = inPlainJar(platform);
    return library != null ? library : amongResources(platform);
  }

  /**
   * The quick way. Looking a resource up searches every module of the JDK first, whereas a class is
   * found by its package, and knows its jar.
   */
  private static @Nullable PackagedLibrary inPlainJar(Platform platform) {
    String packageName = Relocation.rootPackage() + ".natives." + platform.packageName();
    String folder = packageName.replace('.', '/') + "/";
    try {
      CodeSource source = neighbour(packageName).getProtectionDomain().getCodeSource();
      URL location = source == null ? null : source.getLocation();
      if (location == null || !location.getProtocol().equals("file")) {
        return null;
      }
      try (ZipFile jar = new ZipFile(new File(location.toURI()))) {
        ZipEntry facts = jar.getEntry(folder + DESCRIPTOR);
        ZipEntry file = jar.getEntry(folder + platform.libraryName());
        String descriptor = facts == null ? "" : text(jar.getInputStream(facts));
        if (file == null || !isThisBuild(descriptor)) {
          return null;
        }
        URL url = new URL("jar:" + location + "!/" + file.getName());
        Payload payload = new Payload(platform.libraryName(), url, file.getSize(), file.getCrc());
        return new PackagedLibrary(platform, descriptor, payload);
      }
    } catch (URISyntaxException | IllegalArgumentException | IOException notThere) {
      return null;
    }
  }

  /** Returns the native jar's one class; a fat jar may have dropped it, and then holds this one. */
  private static Class<?> neighbour(String packageName) {
    try {
      return Class.forName(
          packageName + ".Provider", false, PackagedLibrary.class.getClassLoader());
    } catch (ClassNotFoundException | LinkageError absent) {
      return PackagedLibrary.class;
    }
  }

  private static PackagedLibrary amongResources(Platform platform) {
    Map<String, String> otherBuilds = new LinkedHashMap<>();
    for (URL url : descriptors(platform)) {
      URL reading = url;
      try {
        String descriptor = text(Payload.connect(url).getInputStream());
        if (isThisBuild(descriptor)) {
          reading = new URL(url, platform.libraryName());
          return new PackagedLibrary(
              platform, descriptor, Payload.of(platform.libraryName(), reading));
        }
        otherBuilds.put(url.toString(), descriptor);
      } catch (IOException e) {
        throw PackagingFindings.unreadable(reading, e);
      }
    }
    throw otherBuilds.isEmpty()
        ? PackagingFindings.jarMissing(platform)
        : PackagingFindings.mixedJars(platform, otherBuilds);
  }

  /** Some shading tools move resources along with the classes, and some leave them behind. */
  static List<URL> descriptors(Platform platform) {
    ClassLoader own = PackagedLibrary.class.getClassLoader();
    ClassLoader loader = own != null ? own : ClassLoader.getSystemClassLoader();
    List<URL> found = new ArrayList<>();
    for (String root : Relocation.resourceRoots()) {
      String name = root + "/natives/" + platform.packageName() + "/" + DESCRIPTOR;
      try {
        found.addAll(Collections.list(loader.getResources(name)));
      } catch (IOException e) {
        throw PackagingFindings.unreadable(name, e);
      }
    }
    return found;
  }

  private static String text(InputStream in) throws IOException {
    try (in) {
      return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
    }
  }

  private static boolean isThisBuild(String descriptor) {
    return field(descriptor, "buildId").equals(BuildInfo.BUILD_ID);
  }

  /** Returns a value of a descriptor's {@code key=value} lines, or else the empty string. */
  static String field(String descriptor, String key) {
    String lines = "\n" + descriptor + "\n";
    int line = lines.indexOf("\n" + key + "=");
    return line < 0
        ? ""
        : lines.substring(line + key.length() + 2, lines.indexOf('\n', line + 1)).trim();
  }

  /** Returns the cache entry that holds this library. */
  CacheEntry cacheEntry() {
    String sha256 = field(descriptor, "sha256");
    String label = BuildInfo.VERSION + "-" + platform.classifier();
    return new CacheEntry(label, sha256, List.of(payload));
  }

  /**
   * Refuses a library that packaging has ruined, since the system's loader may crash on it. Having
   * changed since the build is no fault by itself: signing does that.
   */
  void requireSound() {
    if (!field(descriptor, "crc32").equals(CacheEntry.hex8(payload.crc))) {
      LibraryFindings.requireSound(payload, platform, field(descriptor, "size"));
    }
  }
}
