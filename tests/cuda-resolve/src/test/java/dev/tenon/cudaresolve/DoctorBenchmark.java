package dev.tenon.cudaresolve;

import dev.tenon.testing.Child;
import dev.tenon.testing.Packaged;
import dev.tenon.testing.Tools;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Times doctor on NVIDIA's real driver and three real toolkits, beside a JVM that does nothing. */
public final class DoctorBenchmark {
  private static final int RUNS = 9;
  private static final long TARGET_MILLIS = 1000;

  /** The toolkit that is chosen, and so loaded, is whole; the others are only read. */
  private static final List<String> TOOLKITS =
      List.of(
          "nvidia-cuda-nvrtc-cu12==12.4.127 nvidia-cuda-runtime-cu12==12.4.127"
              + " nvidia-nvjitlink-cu12==12.4.127 nvidia-cublas-cu12==12.4.5.8"
              + " nvidia-cufft-cu12==11.2.1.3 nvidia-curand-cu12==10.3.5.147"
              + " nvidia-cusparse-cu12==12.3.1.170 nvidia-cusolver-cu12==11.6.1.9"
              + " nvidia-cudnn-cu12==9.1.0.70",
          "nvidia-cuda-nvrtc-cu11==11.8.89 nvidia-cuda-runtime-cu11==11.8.89",
          "nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.88 nvidia-nvjitlink==13.0.88");

  private DoctorBenchmark() {}

  public static void main(String[] arguments) {
    List<Path> toolkits =
        TOOLKITS.stream().map(it -> Tools.provision(("wheel " + it).split(" "))).toList();
    Path java = Path.of(System.getProperty("java.home"), "bin/java");
    Child doctor =
        Child.command(java, "-jar", Packaged.distJar(), "doctor", "--require", "cudnn,cusolver");
    Machine.makingNoDevices(doctor)
        .env("TENON_CUDA_PATH", doctor.pathList(toolkits))
        .env("TENON_CUDA_DRIVER", RealFilesTest.realDriver());
    System.out.println(doctor.run().expectSuccess().out());

    long taken = medianMillis(doctor);
    long idle = medianMillis(Child.command(java, "-version"));
    System.out.printf(
        "doctor %d ms (target %d), java -version %d ms, ratio %.1f%n",
        taken, TARGET_MILLIS, idle, (double) taken / idle);
    System.exit(taken < TARGET_MILLIS ? 0 : 1);
  }

  private static long medianMillis(Child child) {
    long[] millis = new long[RUNS];
    for (int run = 0; run < RUNS; run++) {
      long start = System.nanoTime();
      child.run().expectSuccess();
      millis[run] = (System.nanoTime() - start) / 1_000_000;
    }
    Arrays.sort(millis);
    return millis[RUNS / 2];
  }
}
