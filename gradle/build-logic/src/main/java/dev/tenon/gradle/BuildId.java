package dev.tenon.gradle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.provider.ValueSource;
import org.gradle.api.provider.ValueSourceParameters;

/** The version plus a hash of the sources on both sides of JNI. It is the same on every host. */
public abstract class BuildId implements ValueSource<String, BuildId.Parameters> {
  private static final List<String> HASHED =
      List.of(
          "Cargo.toml", "Cargo.lock", "native", "java/core/src/main/java/dev/tenon/internal/jni");

  /** A crate's tests, and the files that editors and file managers leave behind. */
  private static final Pattern IGNORED =
      Pattern.compile("native/[^/]+/(tests|benches|examples|proptest-regressions)/.*|.*/\\..*|.*~");

  /** What the id is computed from. */
  public interface Parameters extends ValueSourceParameters {
    DirectoryProperty getRoot();

    Property<String> getVersion();
  }

  @Override
  public String obtain() {
    Path root = getParameters().getRoot().get().getAsFile().toPath();
    try {
      StringBuilder listing = new StringBuilder();
      for (String name : hashedFiles(root)) {
        listing.append(Sha256.hex(Files.readAllBytes(root.resolve(name)))).append(name);
      }
      String hash = Sha256.hex(listing.toString().getBytes(UTF_8));
      return getParameters().getVersion().get() + "+" + hash.substring(0, 16);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Set<String> hashedFiles(Path root) throws IOException {
    Set<String> names = new TreeSet<>();
    for (Path start : HASHED.stream().map(root::resolve).filter(Files::exists).toList()) {
      try (Stream<Path> files = Files.walk(start)) {
        files
            .filter(Files::isRegularFile)
            .map(file -> root.relativize(file).toString().replace('\\', '/'))
            .filter(IGNORED.asMatchPredicate().negate())
            .forEach(names::add);
      }
    }
    return names;
  }
}
