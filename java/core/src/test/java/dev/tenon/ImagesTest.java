package dev.tenon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImagesTest {
  @Test
  void everyKindOfPixelSurvivesAFile(@TempDir Path folder) throws IOException {
    String file = folder.resolve("x.png").toString();
    for (DType dtype : List.of(DType.UINT8, DType.UINT16)) {
      for (long[] shape : new long[][] {{1, 1}, {5, 7}, {5, 7, 2}, {5, 7, 3}, {5, 7, 4}}) {
        long limit = dtype == DType.UINT8 ? 256 : 65536;
        Tensor pixels = TensorRandom.seeded(1).integers(dtype, shape, 0, limit);
        Images.writePng(file, pixels);
        assertThat(Images.read(file)).hasToString(pixels.toString());
      }
    }
  }

  @Test
  void channelsAreRedGreenBlueAndAlphaInEveryLayout() {
    int[] types = {
      BufferedImage.TYPE_INT_RGB, BufferedImage.TYPE_INT_BGR, BufferedImage.TYPE_3BYTE_BGR,
      BufferedImage.TYPE_INT_ARGB, BufferedImage.TYPE_4BYTE_ABGR, BufferedImage.TYPE_BYTE_INDEXED
    };
    for (int type : types) {
      BufferedImage image = new BufferedImage(4, 3, type);
      image.setRGB(2, 1, 0xeecc6633);
      int[] wanted =
          Arrays.copyOf(new int[] {204, 102, 51, 238}, image.getColorModel().hasAlpha() ? 4 : 3);
      assertThat(Images.toTensor(image).get(1, 2).toIntArray()).isEqualTo(wanted);
      assertThat(Images.toTensor(image.getSubimage(2, 1, 1, 1)).toIntArray()).isEqualTo(wanted);
    }
    Tensor pixel = Tensor.of(204, 102, 51, 238).reshape(1, 1, 4);
    assertThat(Images.toImage(pixel).getRGB(0, 0)).isEqualTo(0xeecc6633);
  }

  @Test
  void aHeatMapSpansTheFiniteValues() {
    double most = Double.MAX_VALUE;
    assertThat(cells(Tensor.of(-most, most, Double.NaN, Double.POSITIVE_INFINITY)))
        .containsExactly(68, 1, 84, 253, 231, 37, 191, 191, 191, 253, 231, 37);
    assertThat(cells(Tensor.of(5, 5))).containsExactly(68, 1, 84, 68, 1, 84);
    assertThat(cells(Tensor.of(Double.NaN))).containsExactly(191, 191, 191);
    assertThat(Images.heatMap(Tensor.eye(20).greater(0)).shape()).containsExactly(500, 500, 3);
    assertThat(Images.heatMap(Tensor.zeros(2, 600), 0, 1).shape()).containsExactly(2, 600, 3);
  }

  private static int[] cells(Tensor vector) {
    return Images.heatMap(vector).get(0).get(Index.all().step(512 / vector.size())).toIntArray();
  }

  @Test
  void whatIsNoPictureIsNamed(@TempDir Path folder) throws IOException {
    for (double bad : new double[] {-0.1, 200, Double.NaN}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Images.toImage(Tensor.of(0.5, bad).reshape(1, 2)))
          .withMessageContaining("floats must be from 0 to 1");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Images.toImage(Tensor.of(256).reshape(1, 1)))
        .withMessageContaining("integers must be from 0 to 255");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Images.toImage(Tensor.zeros(3, 8, 8)))
        .withMessageContaining("float64[3, 8, 8]; move the channels last");
    Path file = folder.resolve("cut.png");
    Images.writePng(file, Tensor.eye(50));
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 50));
    assertThatIOException()
        .isThrownBy(() -> Images.read(file))
        .withMessageStartingWith(file + ": the picture can't be read");
  }
}
