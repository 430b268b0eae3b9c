package dev.tenon.examples;

import dev.tenon.Axes;
import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Linalg;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Turns sentences into unit vectors, as sentence-transformers does: the mean of BERT's token
 * vectors, normalised. Safe to share between threads; its weights last as {@link Bert}'s do.
 */
public final class SentenceEmbedder implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int SENTENCE_TOKENS = 256;
  private static final int BATCH_TOKENS = 2048;

  private final Bert bert;
  private final WordPiece tokenizer;

  /** Reads config.json, model.safetensors and vocab.txt from a folder. */
  public SentenceEmbedder(Path modelFolder, Device device) throws IOException {
    bert = new Bert(modelFolder, device);
    tokenizer = new WordPiece(modelFolder.resolve("vocab.txt"), bert.vocabularySize());
  }

  /** Returns one {@code float32} row for each sentence, in their order, on the CPU. */
  public Tensor embed(List<String> sentences) {
    if (sentences.isEmpty()) {
      return Tensor.zeros(DType.FLOAT32, 0, bert.width());
    }
    int limit = (int) Math.min(SENTENCE_TOKENS, bert.maxTokens());
    int[][] tokens = sentences.stream().map(s -> tokenizer.encode(s, limit)).toArray(int[][]::new);

    // Sentences of like length share a batch, so that little work goes into padding.
    int[] longestFirst =
        IntStream.range(0, tokens.length)
            .boxed()
            .sorted(Comparator.comparingInt(row -> -tokens[row].length))
            .mapToInt(Integer::intValue)
            .toArray();
    int[][] sorted = Arrays.stream(longestFirst).mapToObj(row -> tokens[row]).toArray(int[][]::new);

    try (Scope scope = Scope.open()) {
      List<Tensor> batches = new ArrayList<>();
      for (int start = 0; start < sorted.length; ) {
        int end = Math.min(sorted.length, start + BATCH_TOKENS / sorted[start].length);
        int[][] batch = Arrays.copyOfRange(sorted, start, end);
        batches.add(Scope.call(() -> embedBatch(batch)));
        start = end;
      }
      return scope.keep(Tensor.concat(batches, 0).take(Tensor.of(longestFirst).argsort(), 0));
    }
  }

  private Tensor embedBatch(int[][] longestFirst) {
    int length = longestFirst[0].length;
    int[][] ids = new int[longestFirst.length][];
    boolean[][] present = new boolean[longestFirst.length][length];
    for (int row = 0; row < ids.length; row++) {
      ids[row] = Arrays.copyOf(longestFirst[row], length);
      Arrays.fill(present[row], 0, longestFirst[row].length, true);
    }
    Tensor mask = Tensor.fromNested(present).to(bert.device());
    Tensor vectors = bert.encode(Tensor.fromNested(ids).to(bert.device()), mask);

    // Once normalised, the sum is the same as the mean.
    Tensor sums = vectors.multiply(mask.astype(DType.FLOAT32).expandDims(-1)).sum(1);
    return sums.divide(Linalg.vectorNorm(sums, Axes.of(-1).keepDims())).to(Device.cpu());
  }
}
