package dev.tenon;

import dev.tenon.Ops.ArgumentKind;
import dev.tenon.internal.jni.GpuNatives;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The arguments and threads of a launch of a {@link CudaKernel}. Give the arguments in the order of
 * the kernel's parameters. Each method returns a new value, so a launch can be kept and run again.
 *
 * <p>The number, sizes and kinds of the arguments are checked against the kernel. What the kernel
 * does with its pointers can't be: it must stay within its tensors, and must not write to an input.
 * A kernel that faults leaves the GPU unusable for this process ({@code CONTEXT_LOST}).
 */
public final class CudaLaunch {
  private final CudaKernel kernel;
  private final Tensor[] inputs;
  private final long[] arguments;
  private final long[] grid;
  private final long[] block;
  private final long sharedBytes;

  CudaLaunch(CudaKernel kernel) {
    this(kernel, new Tensor[0], new long[0], new long[0], new long[0], 0);
  }

  private CudaLaunch(
      CudaKernel kernel,
      Tensor[] inputs,
      long[] arguments,
      long[] grid,
      long[] block,
      long sharedBytes) {
    this.kernel = kernel;
    this.inputs = inputs;
    this.arguments = arguments;
    this.grid = grid;
    this.block = block;
    this.sharedBytes = sharedBytes;
  }

  private static long[] joined(long[]... parts) {
    return Arrays.stream(parts).flatMapToLong(LongStream::of).toArray();
  }

  private CudaLaunch with(Tensor[] allInputs, long... words) {
    return new CudaLaunch(kernel, allInputs, joined(arguments, words), grid, block, sharedBytes);
  }

  /**
   * Adds a pointer to a tensor's elements, in row-major order and aligned to 16 bytes. A view that
   * isn't laid out so is copied first.
   */
  public CudaLaunch input(Tensor tensor) {
    Tensor[] more = Arrays.copyOf(inputs, inputs.length + 1);
    more[inputs.length] = Checks.given(tensor, "input", "the tensor");
    return with(more, ArgumentKind.INPUT.code());
  }

  /**
   * Adds a pointer to a new tensor of zeros, for the kernel to write and {@link #run} to return.
   */
  public CudaLaunch output(DType dtype, long... shape) {
    long code = Checks.given(dtype, "output", "the dtype").code();
    long rank = Checks.given(shape, "output", "the shape").length;
    return with(inputs, joined(new long[] {ArgumentKind.OUTPUT.code(), code, rank}, shape));
  }

  /** Adds a {@code bool}. */
  public CudaLaunch scalar(boolean value) {
    return with(inputs, ArgumentKind.SCALAR.code(), DType.BOOL.code(), value ? 1 : 0);
  }

  /** Adds an {@code int} or {@code unsigned}. */
  public CudaLaunch scalar(int value) {
    return with(inputs, ArgumentKind.SCALAR.code(), DType.INT32.code(), value);
  }

  /** Adds a {@code long long} or {@code size_t}. */
  public CudaLaunch scalar(long value) {
    return with(inputs, ArgumentKind.SCALAR.code(), DType.INT64.code(), value);
  }

  /** Adds a {@code float}. */
  public CudaLaunch scalar(float value) {
    return with(
        inputs, ArgumentKind.SCALAR.code(), DType.FLOAT32.code(), Float.floatToRawIntBits(value));
  }

  /** Adds a {@code double}. */
  public CudaLaunch scalar(double value) {
    return with(
        inputs,
        ArgumentKind.SCALAR.code(),
        DType.FLOAT64.code(),
        Double.doubleToRawLongBits(value));
  }

  /** Sets the number of blocks along x, and maybe y and z. With no blocks, nothing is launched. */
  public CudaLaunch grid(long... blocks) {
    return new CudaLaunch(kernel, inputs, arguments, extent("grid", blocks), block, sharedBytes);
  }

  /** Sets the number of threads in a block along x, and maybe y and z. */
  public CudaLaunch block(long... threads) {
    return new CudaLaunch(kernel, inputs, arguments, grid, extent("block", threads), sharedBytes);
  }

  private static long[] extent(String what, long[] sizes) {
    int axes = Checks.given(sizes, what, "the array of sizes").length;
    if (axes < 1 || axes > 3) {
      throw new IllegalArgumentException(what + ": needs one to three sizes, not " + axes);
    }
    return Arrays.copyOf(joined(sizes, new long[] {1, 1}), 3);
  }

  /** Sets the size of the kernel's {@code extern __shared__} array, up to the GPU's limit. */
  public CudaLaunch sharedMemory(long bytes) {
    return new CudaLaunch(kernel, inputs, arguments, grid, block, bytes);
  }

  /**
   * Queues the kernel, in order with all other work on its device, and doesn't wait for it.
   *
   * @return the outputs, in the order of their parameters
   * @throws IllegalArgumentException if the arguments don't fit the kernel, a tensor is on another
   *     device, or the grid or the block is unset or beyond the GPU's limits
   */
  public List<Tensor> run() {
    if (grid.length == 0 || block.length == 0) {
      throw new IllegalArgumentException(
          "kernel " + kernel.name() + ": a launch needs both grid(..) and block(..)");
    }
    long[] words = joined(grid, block, new long[] {sharedBytes}, arguments);
    try {
      long[] ids = Operands.ids("kernel " + kernel.name(), Arrays.asList(inputs));
      List<Tensor> outputs = new ArrayList<>();
      for (long id : GpuNatives.launch(kernel.number(), ids, words)) {
        outputs.add(Tensor.adopt(id));
      }
      return Collections.unmodifiableList(outputs);
    } finally {
      Reference.reachabilityFence(inputs);
    }
  }
}
