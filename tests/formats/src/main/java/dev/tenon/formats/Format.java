package dev.tenon.formats;

import dev.tenon.Npy;
import dev.tenon.Npz;
import dev.tenon.Safetensors;
import dev.tenon.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** Each way to store one tensor, so that one check can be put to them all. */
enum Format {
  NPY,
  NPZ,
  NPZ_DEFLATED,
  SAFETENSORS;

  private static final String NAME = "x";

  void write(Path file, Tensor tensor) throws IOException {
    if (this == NPY) {
      Npy.write(file, tensor);
    } else if (this == NPZ) {
      Npz.write(file, Map.of(NAME, tensor));
    } else if (this == NPZ_DEFLATED) {
      Npz.writeCompressed(file, Map.of(NAME, tensor));
    } else {
      Safetensors.write(file, Map.of(NAME, tensor));
    }
  }

  void write(OutputStream out, Tensor tensor) throws IOException {
    if (this == NPY) {
      Npy.write(out, tensor);
    } else if (this == NPZ) {
      Npz.write(out, Map.of(NAME, tensor));
    } else if (this == NPZ_DEFLATED) {
      Npz.writeCompressed(out, Map.of(NAME, tensor));
    } else {
      Safetensors.write(out, Map.of(NAME, tensor));
    }
  }

  byte[] bytes(Tensor tensor) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    write(out, tensor);
    return out.toByteArray();
  }

  Tensor read(Path file) throws IOException {
    if (this == NPY) {
      return Npy.read(file);
    }
    Map<String, Tensor> all = this == SAFETENSORS ? Safetensors.read(file) : Npz.read(file);
    return Objects.requireNonNull(all.get(NAME));
  }

  Tensor read(InputStream in) throws IOException {
    if (this == NPY) {
      return Npy.read(in);
    }
    return this == SAFETENSORS ? Safetensors.read(in, NAME) : Npz.read(in, NAME);
  }
}
