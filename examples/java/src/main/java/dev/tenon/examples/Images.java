package dev.tenon.examples;

import dev.tenon.DType;
import dev.tenon.Nn;
import dev.tenon.Resize;
import dev.tenon.Tensor;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/** From an image file to a model's input, by the steps of timm's evaluation transform. */
final class Images {
  private Images() {}

  /** Returns red, green and blue as {@code uint8 [3, height, width]}. Transparency is ignored. */
  static Tensor read(Path file) throws IOException {
    BufferedImage image = decode(file);
    int height = image.getHeight();
    int width = image.getWidth();
    if (image.getColorModel().getColorSpace().getType() == ColorSpace.TYPE_GRAY) {
      // getRGB would take the samples for linear light, and brighten them.
      int[] samples = image.getRaster().getSamples(0, 0, width, height, 0, (int[]) null);
      int excessBits = Math.max(0, image.getSampleModel().getSampleSize(0) - 8);
      Tensor grey = Tensor.of(samples, height, width).bitwiseRightShift(excessBits);
      return grey.astype(DType.UINT8).broadcastTo(3, height, width);
    }
    Tensor packed = Tensor.of(image.getRGB(0, 0, width, height, null, 0, width), height, width);
    return packed.bitwiseRightShift(Tensor.of(new int[] {16, 8, 0}, 3, 1, 1)).astype(DType.UINT8);
  }

  /**
   * Scales the shorter side, crops the centre and normalises, giving {@code [1, 3, side, side]}.
   */
  static Tensor prepare(Tensor pixels, Config config) throws IOException {
    config.require("pretrained_cfg.interpolation", "bicubic");
    long side = config.count("pretrained_cfg.input_size.1");
    double share = config.number("pretrained_cfg.crop_pct");
    if (share < 0.1 || share > 1) {
      throw config.wrong("pretrained_cfg.crop_pct", "between 0.1 and 1");
    }
    long scaled = (long) (side / share);
    long shorter = Math.min(pixels.size(1), pixels.size(2));
    long height = scaled * pixels.size(1) / shorter;
    long width = scaled * pixels.size(2) / shorter;

    // Pillow resizes the rows first, and rounds to bytes before it turns to the columns.
    Tensor narrowed = Nn.resize(pixels, Resize.cubic(pixels.size(1), width).antialias());
    Tensor resized = Nn.resize(centre(narrowed, 2, side), Resize.cubic(height, side).antialias());
    return centre(resized, 1, side)
        .astype(DType.FLOAT32)
        .divide(255)
        .subtract(perChannel(config, "pretrained_cfg.mean."))
        .divide(perChannel(config, "pretrained_cfg.std."))
        .expandDims(0);
  }

  private static Tensor centre(Tensor pixels, int axis, long side) {
    long start = (long) Math.rint((pixels.size(axis) - side) / 2.0);
    return pixels.slice(axis, start, start + side);
  }

  private static Tensor perChannel(Config config, String prefix) throws IOException {
    float[] values = new float[3];
    for (int channel = 0; channel < 3; channel++) {
      values[channel] = (float) config.number(prefix + channel);
    }
    return Tensor.of(values, 3, 1, 1);
  }

  private static BufferedImage decode(Path file) throws IOException {
    ByteArrayInputStream bytes = new ByteArrayInputStream(InputFiles.bytes(file));
    try (ImageInputStream stream = new MemoryCacheImageInputStream(bytes)) {
      Iterator<ImageReader> readers = ImageIO.getImageReaders(stream);
      if (!readers.hasNext()) {
        throw new IOException("it is not a JPEG, PNG, GIF, BMP or TIFF image");
      }
      ImageReader reader = readers.next();
      List<String> warnings = new ArrayList<>();
      reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
      reader.setInput(stream);
      BufferedImage image = reader.read(0);
      reader.dispose();
      // The JPEG reader only warns of a cut, and fills the rest of the picture with grey.
      if (warnings.stream().anyMatch(warning -> warning.contains("Truncated"))) {
        throw new IOException("the file is cut short");
      }
      return image;
    } catch (IOException | RuntimeException e) {
      throw new IOException(file + ": can't be decoded: " + e.getMessage(), e);
    }
  }
}
