package dev.tenon;

import dev.tenon.internal.doctor.Preloader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * CUDA beyond tensors.
 *
 * <p>{@code preload} finds one coherent set of CUDA libraries that this driver and GPU can run, and
 * loads it by absolute path. A library that is loaded afterwards, such as ONNX Runtime, JCuda or
 * JavaCPP, then finds CUDA with no change to {@code PATH} or {@code LD_LIBRARY_PATH}:
 *
 * <pre>{@code
 * Cuda.preload(List.of("cudart", "cublas", "cufft", "curand", "cudnn:9"), "12");
 * }</pre>
 *
 * <p>It loads everything or nothing, for the life of the process. After a failure it can be called
 * again, and reads the {@code tenon.cuda.*} settings anew.
 */
public final class Cuda {
  private Cuda() {}

  /**
   * Loads components from any CUDA release that fits, as {@link #preload(List, String)} does.
   *
   * @return the files, in the order of their loading
   */
  public static List<Path> preload(String... components) {
    Objects.requireNonNull(components, "components");
    return Preloader.named(Arrays.asList(components), null);
  }

  /**
   * Loads components, with their companions and what they need.
   *
   * @param components any of {@code cuda} (the driver), {@code cudart}, {@code nvrtc}, {@code
   *     nvjitlink}, {@code cublas}, {@code cudnn}, {@code cufft}, {@code curand}, {@code cusparse}
   *     and {@code cusolver}. A suffix such as {@code cudnn:8} asks for the library whose file name
   *     has that number on Linux.
   * @param versions the CUDA releases that will do: {@code 12}, {@code 12.4} or {@code >=11.8,<13}
   * @return the files, in the order of their loading
   * @throws IllegalArgumentException if a name or the range is malformed
   * @throws NativeLoadError if there is no such set; its report names everything that is lacking
   */
  public static List<Path> preload(List<String> components, String versions) {
    Objects.requireNonNull(components, "components");
    return Preloader.named(components, Objects.requireNonNull(versions, "versions"));
  }

  /**
   * Loads the CUDA libraries that a native library links to, itself or through the libraries in its
   * folder. The library itself is only read.
   *
   * @return the files, in the order of their loading; none if it needs no CUDA
   * @throws NativeLoadError if the file is no library for this platform, or a need can't be met
   */
  public static List<Path> preload(Path nativeLibrary) {
    return Preloader.neededBy(Objects.requireNonNull(nativeLibrary, "nativeLibrary"));
  }

  /**
   * Compiles a kernel of your own for a GPU, with NVRTC. The result is kept on disk, by source,
   * options, compiler and GPU, unless the source includes a header.
   *
   * @param source CUDA C++
   * @param name the {@code __global__} function, as C++ names it: {@code scale} or {@code
   *     ops::scale<float>}
   * @param options NVRTC's, such as {@code -DTILE=16}; the device decides the architecture
   * @throws IllegalArgumentException with NVRTC's log, if the source doesn't compile
   * @throws NativeLoadError if there is no NVRTC that suits this driver and GPU
   */
  public static CudaKernel compile(String source, String name, Device device, String... options) {
    return CudaKernel.compile(source, name, device, options);
  }

  /**
   * Loads a kernel from PTX, which needs nothing but the driver.
   *
   * @param name the kernel's {@code .entry}
   * @throws NativeLoadError if the driver can't compile the PTX, as with {@code PTX_TOO_NEW}
   */
  public static CudaKernel loadPtx(String ptx, String name, Device device) {
    return CudaKernel.loadPtx(ptx, name, device);
  }
}
