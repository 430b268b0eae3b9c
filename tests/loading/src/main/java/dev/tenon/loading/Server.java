package dev.tenon.loading;

import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Deploys applications as a server does, each in a class loader of its own. */
public final class Server {
  /** Large enough for the thread pool to take part. */
  private static final int ELEMENTS = 1 << 18;

  private static final long PATIENCE_NANOS = 120_000_000_000L;

  private Server() {}

  /** Takes {@code together CLASSPATH..} or {@code redeploy COUNT CLASSPATH}. */
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("together")) {
      together(List.of(arguments).subList(1, arguments.length));
    } else {
      redeploy(Integer.parseInt(arguments[1]), arguments[2]);
    }
  }

  private static void together(List<String> classPaths) throws Exception {
    List<Callable<URLClassLoader>> deployments = new ArrayList<>();
    classPaths.forEach(classPath -> deployments.add(() -> deploy(classPath)));
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<URLClassLoader>> deployed = threads.invokeAll(deployments);
    threads.shutdown();
    // Each must still work now that the others have bound their classes too.
    for (Future<URLClassLoader> application : deployed) {
      use(application.get());
    }
    System.out.println("copies " + mappedCopies());
  }

  /** Prints the process's resources after a few deployments, and again after all the others. */
  private static void redeploy(int count, String classPath) throws Exception {
    for (int round : new int[] {3, count}) {
      List<WeakReference<ClassLoader>> undeployed = new ArrayList<>();
      for (int i = 0; i < round; i++) {
        undeployed.add(deployAndUndeploy(classPath));
      }
      await(
          "the loaders to be collected", () -> undeployed.stream().allMatch(l -> l.get() == null));
      System.out.println(
          "threads " + tenonThreads() + " files " + tenonFiles() + " copies " + mappedCopies());
    }
    awaitFreedTensors(classPath);
  }

  /** The applications closed nothing, so their tensors must have gone with their class loaders. */
  private static void awaitFreedTensors(String classPath) throws Exception {
    try (URLClassLoader loader = open(classPath)) {
      Method memory = loader.loadClass("dev.tenon.Tenon").getMethod("memory");
      Method bytesHeld = memory.getReturnType().getMethod("bytesHeld");
      await("tensors to be freed", () -> bytesHeld.invoke(memory.invoke(null)).equals(0L));
    }
  }

  private static void await(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      if (System.nanoTime() - start > PATIENCE_NANOS) {
        throw new AssertionError("waited in vain for " + what);
      }
      System.gc();
      Thread.sleep(100);
    }
  }

  private static WeakReference<ClassLoader> deployAndUndeploy(String classPath) throws Exception {
    try (URLClassLoader loader = deploy(classPath)) {
      return new WeakReference<>(loader);
    }
  }

  private static URLClassLoader deploy(String classPath) throws Exception {
    URLClassLoader loader = open(classPath);
    use(loader);
    return loader;
  }

  private static URLClassLoader open(String classPath) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String entry : classPath.split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
  }

  private static void use(ClassLoader loader) throws ReflectiveOperationException {
    loader.loadClass("dev.tenon.loading.AddTwo").getMethod("add", int.class).invoke(null, ELEMENTS);
  }

  /** Counts Java's threads and the pool's. The JVM's own, and the janitor, come and go. */
  private static long tenonThreads() throws IOException {
    long count = Thread.getAllStackTraces().size();
    for (Path task : list("/proc/self/task")) {
      try {
        count += Files.readString(task.resolve("comm")).matches("tenon-(?!janitor).*\n") ? 1 : 0;
      } catch (IOException ignored) {
        // The thread has just ended.
      }
    }
    return count;
  }

  /** Counts open descriptors of jars, libraries and temporary files. */
  private static long tenonFiles() throws IOException {
    long count = 0;
    for (Path descriptor : list("/proc/self/fd")) {
      try {
        count += Files.readSymbolicLink(descriptor).toString().contains("tenon") ? 1 : 0;
      } catch (IOException ignored) {
        // The listing's own descriptor.
      }
    }
    return count;
  }

  /** Counts the files, by inode, that are mapped as code and are not the system's or the JDK's. */
  private static long mappedCopies() throws IOException {
    Path maps = Path.of("/proc/self/maps");
    if (File.separatorChar != '/' || !Files.exists(maps)) {
      return 0;
    }
    return Files.readAllLines(maps).stream()
        .filter(line -> line.matches(".* r-xp .*(/libtenon\\.so|\\.tmp|memfd:tenon).*"))
        .map(line -> line.split(" +", -1)[4])
        .distinct()
        .count();
  }

  private static List<Path> list(String folder) throws IOException {
    if (File.separatorChar != '/' || !Files.isDirectory(Path.of(folder))) {
      return List.of();
    }
    try (Stream<Path> listing = Files.list(Path.of(folder))) {
      return listing.collect(Collectors.toList());
    }
  }
}
