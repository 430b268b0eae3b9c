package dev.tenon.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testing.Child;
import dev.tenon.testing.Outcome;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** A test that runs in a JVM of its own on the driver double, since a process has one driver. */
@Test
@EnabledOnOs(OS.LINUX)
@ExtendWith(OnDouble.InChild.class)
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@interface OnDouble {
  /** What the double poses as. */
  String value() default "";

  /** The version of the real NVRTC that the JVM finds, if any. */
  String nvrtc() default "";

  /** System properties, each as NAME=VALUE. */
  String[] settings() default {};

  /** Whether the test may use {@link Cost}. */
  boolean counted() default false;

  /** Whether the test makes a kernel misbehave, so that the double is meant to catch something. */
  boolean plantsFault() default false;

  /** Moves the test's body into the child. */
  final class InChild implements InvocationInterceptor {
    @Override
    public void interceptTestMethod(
        Invocation<Void> body, ReflectiveInvocationContext<Method> call, ExtensionContext context)
        throws Throwable {
      body.skip();
      Method test = call.getExecutable();
      OnDouble how = test.getAnnotation(OnDouble.class);
      Path folder = Files.createTempDirectory("tenon-gpu");
      try {
        String pose = how.value() + (how.counted() ? Cost.pose(folder) : "");
        Child child = Doubles.posing(Child.java(), pose, folder).property(Cost.FOLDER, folder);
        for (String name : System.getProperties().stringPropertyNames()) {
          if (name.startsWith("tenon.test.")) {
            child.property(name, System.getProperty(name));
          }
        }
        if (!how.nvrtc().isEmpty()) {
          child.env("TENON_CUDA_PATH", Doubles.nvrtc(how.nvrtc()));
        }
        for (String setting : how.settings()) {
          child.args("-D" + setting);
        }
        child.args("-Xcheck:jni", "-cp", System.getProperty("java.class.path"));
        child.args(InChild.class.getName(), test.getDeclaringClass().getName(), test.getName());
        Outcome outcome = child.run().expectSuccess();
        System.out.print(outcome.out());
        assertThat(outcome.out()).doesNotContain("WARNING");
        assertThat(outcome.err().contains("the driver double caught"))
            .as("%s", outcome)
            .isEqualTo(how.plantsFault());
      } finally {
        Child.command("rm", "-r", folder).run();
      }
    }

    public static void main(String[] names) throws ReflectiveOperationException {
      Class<?> tests = Class.forName(names[0]);
      try {
        tests.getDeclaredMethod(names[1]).invoke(tests.getDeclaredConstructor().newInstance());
      } catch (InvocationTargetException e) {
        System.err.println(Throwables.getStackTrace(e.getCause()));
        System.exit(1);
      }
    }
  }
}
