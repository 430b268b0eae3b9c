package dev.tenon.gradle;

import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_MANDATED;
import static org.objectweb.asm.Opcodes.ACC_MODULE;
import static org.objectweb.asm.Opcodes.ACC_OPEN;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_SUPER;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.RETURN;
import static org.objectweb.asm.Opcodes.V11;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.zip.CRC32;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFile;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.ModuleVisitor;

/**
 * Lays out a native jar: the library, the facts that the loader checks it by, and a module.
 *
 * <p>A module that nobody requires is resolved only if it provides a service, hence the empty
 * provider class. It is open so that the loader can read its resources.
 */
public abstract class NativeModule extends DefaultTask {
  private static final String SERVICE = "dev/tenon/internal/spi/NativeJar";

  @Input
  public abstract Property<Platform> getPlatform();

  @Input
  public abstract Property<String> getVersion();

  @Input
  public abstract Property<String> getBuildId();

  /** How the library was built: "release" or "debug" by the cross toolchain, or "host". */
  @Input
  public abstract Property<String> getProfile();

  @InputFile
  @PathSensitive(PathSensitivity.NONE)
  public abstract RegularFileProperty getLibrary();

  @OutputDirectory
  public abstract DirectoryProperty getFolder();

  @TaskAction
  public void layOut() throws IOException {
    Platform platform = getPlatform().get();
    String packagePath = platform.moduleName().replace('.', '/');
    Path root = getFolder().get().getAsFile().toPath();
    Path folder = Files.createDirectories(root.resolve(packagePath));
    byte[] library = Files.readAllBytes(getLibrary().get().getAsFile().toPath());

    Files.write(folder.resolve(platform.libraryName), library);
    Files.writeString(folder.resolve("library.properties"), describe(library));
    Files.write(folder.resolve("Provider.class"), providerClass(packagePath + "/Provider"));
    Files.write(root.resolve("module-info.class"), moduleInfo(platform.moduleName(), packagePath));
  }

  private String describe(byte[] library) {
    CRC32 crc = new CRC32();
    crc.update(library);
    return String.format(
        Locale.ROOT,
        "buildId=%s\nversion=%s\nsha256=%s\nsize=%d\ncrc32=%08x\nprofile=%s\n",
        getBuildId().get(),
        getVersion().get(),
        Sha256.hex(library),
        library.length,
        crc.getValue(),
        getProfile().get());
  }

  private byte[] moduleInfo(String name, String packagePath) {
    ClassWriter writer = new ClassWriter(0);
    writer.visit(V11, ACC_MODULE, "module-info", null, null, null);
    ModuleVisitor module = writer.visitModule(name, ACC_OPEN, getVersion().get());
    module.visitPackage(packagePath);
    module.visitRequire("java.base", ACC_MANDATED, null);
    module.visitRequire("dev.tenon", 0, null);
    module.visitProvide(SERVICE, packagePath + "/Provider");
    return writer.toByteArray();
  }

  private static byte[] providerClass(String name) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(
        V11,
        ACC_PUBLIC | ACC_FINAL | ACC_SUPER,
        name,
        null,
        "java/lang/Object",
        new String[] {SERVICE});
    MethodVisitor constructor = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
    constructor.visitCode();
    constructor.visitVarInsn(ALOAD, 0);
    constructor.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
    constructor.visitInsn(RETURN);
    constructor.visitMaxs(0, 0);
    return writer.toByteArray();
  }
}
