package dev.tenon;

import dev.tenon.internal.files.Content;
import java.awt.Transparency;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import javax.imageio.ImageIO;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/**
 * Turns pictures into tensors and back. Only this class needs the module {@code java.desktop}, and
 * it needs no display.
 *
 * <p>As in Pillow, a grey picture has the shape {@code [height, width]}. Any other is {@code
 * [height, width, channels]}: 2 for grey and alpha, 3 for RGB and 4 for RGBA. It is read as {@code
 * uint8}, or as {@code uint16} if it has 16 bits a channel.
 *
 * <p>A tensor on any device can be a picture. Its integers go from 0 to 255, or to 65535 for {@code
 * uint16}, and its floats and booleans from 0 to 1. Any other value is an error: see {@link
 * #heatMap}. Streams are never closed.
 */
public final class Images {
  private static final String READ = "Images.read";
  private static final String WRITE = "Images.writePng";

  private Images() {}

  /** Reads a file of any format that {@link ImageIO} knows, such as PNG, JPEG, GIF or TIFF. */
  public static Tensor read(Path file) throws IOException {
    return decode(Files.readAllBytes(Checks.given(file, READ, "the file")), file.toString());
  }

  /** As {@link #read(Path)}, with the path as text. */
  public static Tensor read(String file) throws IOException {
    return read(TensorFiles.path(READ, file));
  }

  /** As {@link #read(Path)}, from all that is left of a stream. */
  public static Tensor read(InputStream in) throws IOException {
    return decode(Checks.given(in, READ, "the stream").readAllBytes(), "the stream");
  }

  /** Writes a PNG file atomically, as {@link Npy#write(Path, Tensor)} does. */
  public static void writePng(Path file, Tensor pixels) throws IOException {
    TensorFiles.write(WRITE, file, png(pixels));
  }

  /** As {@link #writePng(Path, Tensor)}, with the path as text. */
  public static void writePng(String file, Tensor pixels) throws IOException {
    writePng(TensorFiles.path(WRITE, file), pixels);
  }

  /** Writes a PNG, and flushes the stream. */
  public static void writePng(OutputStream out, Tensor pixels) throws IOException {
    TensorFiles.write(WRITE, out, png(pixels));
  }

  /** Returns a copy of a picture's pixels. */
  public static Tensor toTensor(BufferedImage image) {
    ColorModel colors = Checks.given(image, "Images.toTensor", "the image").getColorModel();
    return Scope.call(() -> hasPlainSamples(colors) ? samples(image) : converted(image));
  }

  /** Returns a new picture with these pixels. */
  public static BufferedImage toImage(Tensor pixels) {
    return Scope.call(() -> image("Images.toImage", pixels));
  }

  /**
   * Returns the RGB pixels of a picture of a matrix, or of a vector as one row. Its colours are
   * viridis: from purple for the least finite value to yellow for the greatest. NaN is grey. Each
   * element is a square, the largest with which the picture is within 512 pixels, or else one
   * pixel.
   */
  public static Tensor heatMap(Tensor values) {
    return Scope.call(() -> HeatMap.of(values));
  }

  /** As {@link #heatMap(Tensor)}, with purple up to {@code low} and yellow from {@code high} on. */
  public static Tensor heatMap(Tensor values, double low, double high) {
    return Scope.call(() -> HeatMap.of(values, low, high));
  }

  private static Tensor decode(byte[] bytes, String source) throws IOException {
    BufferedImage image;
    try {
      image = ImageIO.read(new MemoryCacheImageInputStream(new ByteArrayInputStream(bytes)));
    } catch (IOException | RuntimeException e) {
      // Some of the JDK's readers answer damage with an unchecked exception.
      IOException named = new IOException(source + ": the picture can't be read: " + e);
      named.addSuppressed(e);
      throw named;
    }
    if (image == null) {
      throw new IOException(source + ": not a picture in a format that this JVM reads");
    }
    return toTensor(image);
  }

  private static Content png(Tensor pixels) {
    BufferedImage image = Scope.call(() -> image(WRITE, pixels));
    return out -> {
      try (ImageOutputStream buffered = new MemoryCacheImageOutputStream(out)) {
        if (!ImageIO.write(image, "png", buffered)) {
          throw new IOException(WRITE + ": this JVM has no writer for PNG");
        }
      }
    };
  }

  /** These are copied as they are, since {@code getRGB} would brighten a grey picture. */
  private static boolean hasPlainSamples(ColorModel colors) {
    int type = colors.getTransferType();
    return colors instanceof ComponentColorModel
        && !colors.isAlphaPremultiplied()
        && (colors.getColorSpace().isCS_sRGB() || colors.getNumColorComponents() == 1)
        && (type == DataBuffer.TYPE_BYTE || type == DataBuffer.TYPE_USHORT)
        && Arrays.stream(colors.getComponentSize())
            .allMatch(bits -> bits == DataBuffer.getDataTypeSize(type));
  }

  private static Tensor samples(BufferedImage image) {
    int height = image.getHeight();
    int width = image.getWidth();
    Object samples = image.getRaster().getDataElements(0, 0, width, height, null);
    DType dtype = samples instanceof byte[] ? DType.UINT8 : DType.UINT16;
    Tensor pixels =
        HostData.fromArray(
            samples, dtype, new long[] {height, width, image.getRaster().getNumBands()});
    return pixels.size(2) == 1 ? pixels.squeeze(2) : pixels;
  }

  private static Tensor converted(BufferedImage image) {
    int width = image.getWidth();
    int channels = image.getColorModel().hasAlpha() ? 4 : 3;
    int[] packed = new int[width];
    byte[] row = new byte[Math.multiplyExact(width, channels)];
    long[] shape = {image.getHeight(), width, channels};
    try (HostData data = HostData.writing("Images.toTensor", DType.UINT8, shape)) {
      for (int y = 0; y < image.getHeight(); y++) {
        image.getRGB(0, y, width, 1, packed, 0, width);
        for (int x = 0; x < width; x++) {
          for (int channel = 0; channel < channels; channel++) {
            // Rotating ARGB brings red, green, blue and alpha to the low byte in turn.
            row[x * channels + channel] = (byte) Integer.rotateLeft(packed[x], 16 + 8 * channel);
          }
        }
        data.write(row, 0, row.length);
      }
      return data.finish();
    }
  }

  private static BufferedImage image(String op, Tensor pixels) {
    long[] shape = Operands.live(op, pixels, "the tensor").shape();
    long channels = shape.length == 2 ? 1 : shape.length == 3 ? shape[2] : 0;
    if (channels < 1 || channels > 4 || pixels.size() == 0 || pixels.dtype().isComplex()) {
      throw new IllegalArgumentException(
          (op + ": needs real pixels, as [height, width] or [height, width, 1 to 4 channels], not ")
              + (pixels.dtype() + Arrays.toString(shape))
              + (channels > 4 && shape[0] <= 4 ? "; move the channels last, with moveaxis" : ""));
    } else if (pixels.size() > HostData.MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          op + ": " + Arrays.toString(shape) + " is too large for a picture");
    }
    boolean isDeep = pixels.dtype() == DType.UINT16;
    Object samples = isDeep ? pixels.toShortArray() : levels(op, pixels).toByteArray();
    BufferedImage image = blank((int) shape[1], (int) shape[0], (int) channels, isDeep);
    image.getRaster().setDataElements(0, 0, image.getWidth(), image.getHeight(), samples);
    return image;
  }

  /** Returns {@code uint8}. Clipping would turn floats from 0 to 255 white, in silence. */
  private static Tensor levels(String op, Tensor pixels) {
    boolean isWhole = pixels.dtype().isIntegral();
    Tensor levels = isWhole ? pixels : pixels.astype(DType.FLOAT32).multiply(255).round();
    if (!(levels.min().doubleValue() >= 0 && levels.max().doubleValue() <= 255)) {
      throw new IllegalArgumentException(
          (op + ": " + (isWhole ? "integers must be from 0 to 255" : "floats must be from 0 to 1"))
              + (", but these are from " + pixels.min().doubleValue())
              + (" to " + pixels.max().doubleValue() + "; scale or clip them, or make a heat map"));
    }
    return levels.astype(DType.UINT8);
  }

  /** Of a standard type where there is one, since other libraries know only those. */
  private static BufferedImage blank(int width, int height, int channels, boolean isDeep) {
    if (!isDeep && channels >= 3) {
      int type = channels == 3 ? BufferedImage.TYPE_3BYTE_BGR : BufferedImage.TYPE_4BYTE_ABGR;
      return new BufferedImage(width, height, type);
    }
    boolean hasAlpha = channels % 2 == 0;
    ColorModel colors =
        new ComponentColorModel(
            ColorSpace.getInstance(channels < 3 ? ColorSpace.CS_GRAY : ColorSpace.CS_sRGB),
            hasAlpha,
            false,
            hasAlpha ? Transparency.TRANSLUCENT : Transparency.OPAQUE,
            isDeep ? DataBuffer.TYPE_USHORT : DataBuffer.TYPE_BYTE);
    return new BufferedImage(
        colors, colors.createCompatibleWritableRaster(width, height), false, null);
  }
}
