package dev.tenon.cudaresolve;

import org.bytedeco.cuda.global.nvrtc;
import org.bytedeco.cuda.nvrtc._nvrtcProgram;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;

/** Uses NVRTC through JavaCPP, whose JNI libraries know nothing of Tenon. */
final class JavaCppClient {
  private JavaCppClient() {}

  /** Compiles a kernel, and returns what NVRTC answers: 0 for success. */
  static int compile() {
    Loader.load(nvrtc.class);
    _nvrtcProgram program = new _nvrtcProgram();
    BytePointer source = new BytePointer("__global__ void twice(float *x) { *x *= 2; }");
    nvrtc.nvrtcCreateProgram(program, source, new BytePointer("twice.cu"), 0, (byte[]) null, null);
    return nvrtc.nvrtcCompileProgram(program, 0, (byte[]) null);
  }
}
