package dev.tenon.clojure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Packaged;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Holds the calls in the compiled namespaces against the public methods of the Java API. */
class CoverageTest {
  /** What Clojure has in another form. */
  private static final List<String> NOT_CALLED =
      List.of(
          // Reports are maps, made from their JSON.
          "Finding(\\$Severity)?\\..*",
          "Report\\.(find|findings|fromJson|toJson|hasErrors)\\(.*",
          // with-scope and loop open scopes themselves, and a result keeps its tensors.
          "Scope\\.(run|call)\\(.*|Scope\\$.*|Scope\\.retainOnly\\(Tensor\\[]\\)",
          // detach! goes through the search that scopes share.
          "Scope\\.detach\\(.*",
          // tensor takes any number through of, and any primitive array through fromNested.
          "Tensor\\.scalar\\(.*|Tensor\\.of\\((boolean|byte|short|int|float)\\[].*",
          // A string is made a path first, and seq calls iterator.
          "(Npy|Npz|Safetensors|Images)\\.\\w+\\(String.*|Tensor\\.iterator\\(\\)",
          // get takes any indices.
          "Tensor\\.get\\(long, long\\)",
          // isdtype? answers this.
          "DType\\.isUnsigned\\(\\)",
          // A builder that is never built, and a fused function, are freed after garbage
          // collection.
          "(TensorBuilder|Fused)\\.close\\(\\)",
          // with-open closes these, an encoding is a map, and map encodes many texts.
          "(SharedTensor|Embedder|Reranker)\\.close\\(\\)|Encoding\\.size.*|Tokenizer\\.encodeAll.*",
          // These are maps, whose tensors a scope or close! frees.
          "(Grad\\$(ResultWithAux|Pullback)|Optimizer\\$State)\\.close\\(\\)",
          // with-rule takes a function.
          "Grad\\$Rule\\..*",
          // fetch takes a function.
          "ModelHub\\$Progress\\..*",
          // Clojure has its own ways to these.
          ".*\\.(equals|hashCode|toString|valueOf)\\(.*|Order\\.values\\(\\)",
          // Exceptions stay Java's.
          "TensorMemoryException\\..*");

  @Test
  void everyPublicMethodIsCalledOrHasItsReason() throws Exception {
    Set<String> calls = callsIn(Packaged.path("compiled"));
    List<Method> api = publicMethods();
    List<Method> called = api.stream().filter(method -> calls.contains(key(method))).toList();
    Set<String> uncalled = new TreeSet<>();
    for (Method method : api) {
      if (called.stream().noneMatch(other -> doesAllOf(other, method))) {
        uncalled.add(describe(method));
      }
    }

    assertThat(uncalled.stream().filter(name -> NOT_CALLED.stream().noneMatch(name::matches)))
        .as("Java methods that the Clojure API lacks")
        .isEmpty();
    assertThat(
            NOT_CALLED.stream()
                .filter(reason -> uncalled.stream().noneMatch(name -> name.matches(reason))))
        .as("exemptions that are no longer needed")
        .isEmpty();
  }

  /** An overload with fewer parameters, or with a number in place of an object, is a shorthand. */
  private static boolean doesAllOf(Method called, Method method) {
    Class<?>[] full = called.getParameterTypes();
    Class<?>[] brief = method.getParameterTypes();
    return called.getDeclaringClass() == method.getDeclaringClass()
        && called.getName().equals(method.getName())
        && (brief.length < full.length
            || (brief.length == full.length
                && IntStream.range(0, brief.length)
                    .allMatch(
                        i ->
                            brief[i] == full[i]
                                || (brief[i].isPrimitive() && !full[i].isPrimitive()))));
  }

  private static List<Method> publicMethods() throws IOException, ClassNotFoundException {
    List<Method> methods = new ArrayList<>();
    try (ZipFile jar = new ZipFile(Packaged.distJar().toFile())) {
      for (String file : jar.stream().map(ZipEntry::getName).toList()) {
        if (file.matches("dev/tenon/(models/)?[\\w$]+\\.class")) {
          Class<?> type = Class.forName(file.replace(".class", "").replace('/', '.'));
          Arrays.stream(type.getDeclaredMethods())
              .filter(method -> Modifier.isPublic(type.getModifiers() & method.getModifiers()))
              .filter(method -> !method.isSynthetic())
              .forEach(methods::add);
        }
      }
    }
    return methods;
  }

  private static Set<String> callsIn(Path classes) throws IOException {
    Set<String> calls = new HashSet<>();
    MethodVisitor recorder =
        new MethodVisitor(Opcodes.ASM9) {
          @Override
          public void visitMethodInsn(
              int opcode, String owner, String name, String descriptor, boolean onInterface) {
            calls.add(owner + "." + name + descriptor);
          }
        };
    ClassVisitor visitor =
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] thrown) {
            return recorder;
          }
        };
    try (Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        new ClassReader(Files.readAllBytes(file)).accept(visitor, ClassReader.SKIP_DEBUG);
      }
    }
    return calls;
  }

  private static String key(Method method) {
    return Type.getInternalName(method.getDeclaringClass())
        + "."
        + method.getName()
        + Type.getMethodDescriptor(method);
  }

  private static String describe(Method method) {
    List<String> parameters =
        Arrays.stream(method.getParameterTypes()).map(Class::getSimpleName).toList();
    return "%s.%s(%s)"
        .formatted(
            method.getDeclaringClass().getName().replaceFirst(".*\\.", ""),
            method.getName(),
            String.join(", ", parameters));
  }
}
