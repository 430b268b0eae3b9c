package dev.tenon.internal.cli;

import dev.tenon.NativeLoadError;
import dev.tenon.Report;
import dev.tenon.TensorMemoryException;
import dev.tenon.internal.BuildInfo;
import dev.tenon.internal.Codes;
import dev.tenon.internal.FindingBuilder;
import dev.tenon.internal.ReportBuilder;
import dev.tenon.internal.command.Command;
import dev.tenon.internal.command.Invocation;
import dev.tenon.internal.command.UsageException;
import dev.tenon.internal.doctor.CudaSettings;
import dev.tenon.internal.jni.GpuNatives;
import dev.tenon.internal.load.NativeLoader;
import java.util.ArrayList;
import java.util.List;

/** The {@code selftest} command. */
public final class SelftestCommand implements Command {
  /** Makes the command. */
  public SelftestCommand() {}

  @Override
  public String name() {
    return "selftest";
  }

  @Override
  public String summary() {
    return "check each GPU's results against the CPU's";
  }

  @Override
  public String usage() {
    return "[--device cuda:N] [--bench] [--json]\n"
        + "\n"
        + "Runs every GPU kernel, and compares its results with the CPU's. The status is 1 if a\n"
        + "result is wrong, or if there is no GPU to check.\n"
        + "\n"
        + "  --device cuda:N  check this GPU, and not all of them; may be repeated\n"
        + "  --bench          also measure the main kernels, beside the GPU's own copy and cuBLAS";
  }

  @Override
  public int run(Invocation invocation) throws UsageException {
    boolean withRates = invocation.flag("--bench");
    List<Integer> ordinals = new ArrayList<>();
    for (String device : invocation.options("--device")) {
      if (!device.matches("cuda(:[0-9]{1,9})?")) {
        throw new UsageException("--device takes a GPU such as cuda:0, not " + device);
      }
      ordinals.add(
          device.equals("cuda") ? 0 : Integer.parseInt(device.substring("cuda:".length())));
    }
    invocation.operands(0, 0);

    NativeLoader.ensureLoaded();
    String settings = CudaSettings.json();
    int unnamed = ordinals.isEmpty() ? GpuNatives.count(settings) : 0;
    for (int ordinal = 0; ordinal < unnamed; ordinal++) {
      ordinals.add(ordinal);
    }
    ReportBuilder report = new ReportBuilder();
    for (int ordinal : ordinals) {
      report.addAll(check(ordinal, settings, withRates));
    }
    int status = invocation.print(report.build());
    if (withRates && !invocation.wantsJson()) {
      invocation.out().println(forPasting(report.build()));
    }
    return status;
  }

  private static String forPasting(Report report) {
    return String.join(
        System.lineSeparator(),
        "",
        "To report a fault or a slow row, paste all from here on:",
        ("Tenon " + BuildInfo.VERSION + ", Java " + System.getProperty("java.version"))
            + (", " + System.getProperty("os.name") + " " + System.getProperty("os.version")),
        "```json",
        report.toJson(),
        "```");
  }

  /** One GPU's failure doesn't keep the others from being checked. */
  private static Report check(int ordinal, String settings, boolean withRates) {
    try {
      GpuNatives.open(ordinal, settings);
      return Report.fromJson(GpuNatives.selftest(ordinal, withRates));
    } catch (NativeLoadError e) {
      return e.report();
    } catch (TensorMemoryException e) {
      return FindingBuilder.error(
              Codes.DEVICE_BUSY, "cuda:" + ordinal + " has too little free memory")
          .evidence("system", e.getMessage())
          .fix("end a process that holds its memory, or raise tenon.memory.max")
          .toReport();
    }
  }
}
