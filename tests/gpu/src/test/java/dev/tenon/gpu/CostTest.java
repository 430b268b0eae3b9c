package dev.tenon.gpu;

import static dev.tenon.DType.BFLOAT16;
import static dev.tenon.DType.FLOAT32;
import static dev.tenon.DType.INT32;
import static dev.tenon.DType.INT64;
import static dev.tenon.DType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.tenon.Attention;
import dev.tenon.Conv;
import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Grad;
import dev.tenon.Index;
import dev.tenon.MutableTensor;
import dev.tenon.Nn;
import dev.tenon.Optimizer;
import dev.tenon.Pool;
import dev.tenon.Safetensors;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import dev.tenon.TopK;
import dev.tenon.examples.Llama;
import dev.tenon.models.Embedder;
import dev.tenon.testing.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Much of a GPU's speed is waits, launches, allocations and bytes, which the double counts. */
final class CostTest {
  private static final int LAYERS = 4;

  /** Writes a checkpoint with heads of 64, and returns the bytes of its weights. */
  private static long writeLlama(Path folder, int layers, long heads, long keyHeads, long inner)
      throws IOException {
    long hidden = 64 * heads;
    Files.writeString(
        folder.resolve("config.json"),
        """
        {"model_type": "llama", "hidden_act": "silu", "rms_norm_eps": 1e-5, "hidden_size": %s,
         "max_position_embeddings": 2048, "num_attention_heads": %s, "num_key_value_heads": %s,
         "num_hidden_layers": %s, "tie_word_embeddings": true}
        """
            .formatted(hidden, heads, keyHeads, layers));
    Map<String, long[]> shapes = new HashMap<>();
    shapes.put("embed_tokens", new long[] {1000, hidden});
    shapes.put("norm", new long[] {hidden});
    for (int layer = 0; layer < layers; layer++) {
      String at = "layers." + layer + ".";
      Stream.of("input", "post_attention")
          .forEach(name -> shapes.put(at + name + "_layernorm", new long[] {hidden}));
      Map.of("q", hidden, "k", 64 * keyHeads, "v", 64 * keyHeads, "o", hidden)
          .forEach(
              (name, n) -> shapes.put(at + "self_attn." + name + "_proj", new long[] {n, hidden}));
      Stream.of("gate", "up")
          .forEach(name -> shapes.put(at + "mlp." + name + "_proj", new long[] {inner, hidden}));
      shapes.put(at + "mlp.down_proj", new long[] {hidden, inner});
    }
    TensorRandom random = TensorRandom.seeded(0);
    Map<String, Tensor> weights = new HashMap<>();
    shapes.forEach(
        (name, shape) ->
            weights.put("model." + name + ".weight", random.normal(BFLOAT16, shape).multiply(0.1)));
    Safetensors.write(folder.resolve("model.safetensors"), weights);
    return 2 * weights.values().stream().mapToLong(Tensor::size).sum();
  }

  /** As {@code Generate} does. */
  private static long sample(Tensor logits) {
    TopK best = logits.topK(40);
    Tensor upTo = Nn.softmax(best.values().divide(0.7), 0).cumulativeSum(0);
    Tensor draw = TensorRandom.seeded(0).on(logits.device()).uniform(FLOAT32);
    return best.indices().take(upTo.slice(0, 0, -1).less(draw).sum()).longValue();
  }

  @OnDouble(value = "gpus=86", counted = true)
  void aTokenOfLlama() throws IOException {
    Path folder = Path.of(System.getProperty(Cost.FOLDER));
    // These are the sizes of SmolLM2.
    long weights = writeLlama(folder, LAYERS, 9, 3, 1536);
    Llama onCpu = new Llama(folder, Device.cpu(), null);
    Llama llama = new Llama(folder, Device.cuda(0), null);
    assertThat(llama.read(1, 2).to(Device.cpu()).allClose(onCpu.read(1, 2), 1e-4, 1e-5)).isTrue();
    assertThat(sample(llama.read(3))).isEqualTo(sample(onCpu.read(3)));

    Cost early = Cost.of(() -> sample(llama.read(4)));
    System.out.printf("a token: %s, for %d bytes of weights%n", early, weights);
    assertThat(early.traffic()).isBetween(weights, (long) (1.15 * weights));

    Cost.skipWork();
    Scope.run(() -> llama.read(new int[8]));
    for (int read = 12; read < 1100; read += 8) {
      llama.read(new int[8]).close();
    }
    Cost late = Cost.warm(() -> sample(llama.read(5)));
    System.out.println("after 1,100 tokens: " + late);
    for (Cost cost : List.of(early, late)) {
      assertThat(cost.waits()).isEqualTo(1);
      assertThat(cost.launches()).isLessThanOrEqualTo(20 * LAYERS);
      assertThat(cost.driverAllocations()).isZero();
    }
  }

  @OnDouble(counted = true)
  void aTokenReadsTheCacheOnceToo() throws IOException {
    Path folder = Path.of(System.getProperty(Cost.FOLDER));
    long bytes = writeLlama(folder, 1, 4, 4, 64) + 2 * 400 * 256 * Float.BYTES;
    Llama llama = new Llama(folder, Device.cuda(0), null);
    llama.read(new int[398]).close();
    Cost cost = Cost.warm(() -> llama.read(5));
    System.out.printf("a token: %s, for %d bytes of weights and cache%n", cost, bytes);
    assertThat(cost.traffic()).isBetween(bytes, (long) (1.15 * bytes));
  }

  private static void assertReadOnce(Tensor large, Tensor small, BinaryOperator<Tensor> op) {
    Tensor[] there = {large.to(Device.cuda(0)), small.to(Device.cuda(0))};
    Tensor found = op.apply(there[0], there[1]).to(Device.cpu());
    assertThat(found.allClose(op.apply(large, small), 1e-4, 1e-4)).isTrue();
    Cost cost = Cost.of(() -> op.apply(there[0], there[1]).close());
    long bytes = large.size() * (large.dtype() == FLOAT32 ? 4 : 2);
    System.out.printf("reading %d bytes: %s%n", bytes, cost);
    assertThat(cost.traffic()).isBetween(bytes, (long) (1.15 * bytes));
    assertThat(cost.waits()).isZero();
  }

  @OnDouble(counted = true)
  void aLongCacheIsReadOnce() {
    TensorRandom random = TensorRandom.seeded(0);
    Tensor query = random.normal(FLOAT32, 4, 1, 128);
    for (DType dtype : List.of(FLOAT32, BFLOAT16)) {
      assertReadOnce(
          random.normal(dtype, 2, 2, 1500, 128),
          query,
          (cache, q) -> Nn.attention(q, cache.unstack(0).get(0), cache.unstack(0).get(1)));
    }
    // One key head for all queries, and padding.
    assertReadOnce(
        random.normal(FLOAT32, 2, 1500, 128),
        query,
        (cache, q) -> {
          Tensor mask = Tensor.arange(q.device(), INT32, 0, 1500, 1).greater(9);
          List<Tensor> halves = cache.unstack(0);
          return Nn.attention(q, halves.get(0), halves.get(1), Attention.defaults().mask(mask));
        });
  }

  @Tag("full")
  @OnDouble(value = "memory=512", counted = true)
  void aLargeHalfWeightIsWidenedInPanels() throws IOException {
    Device gpu = Device.cuda(0);
    TensorRandom random = TensorRandom.seeded(0);
    Tensor weight = random.integers(INT8, new long[] {33_000, 512}, -3, 4).astype(BFLOAT16);
    Tensor rows = random.integers(INT8, new long[] {9, 512}, -3, 4).astype(FLOAT32);
    Tensor bias = random.integers(INT8, new long[] {33_000}, -3, 4).astype(FLOAT32);
    Tensor found = Nn.linear(rows.to(gpu), weight.to(gpu), bias.to(gpu)).to(Device.cpu());
    assertThat(found.allClose(Nn.linear(rows, weight, bias), 0, 0)).isTrue();

    // In float32, this one would not fit.
    Cost.skipWork();
    Tensor corpus = Tensor.zeros(gpu, BFLOAT16, 250_000, 512);
    assertThat(corpus.matmul(rows.to(gpu).matrixTranspose()).shape()).containsExactly(250_000, 9);
  }

  private static Cost withoutTheCpu(Runnable work) {
    Cost[] cost = new Cost[1];
    assertThat(Logged.during(() -> cost[0] = Cost.warm(work)))
        .isNotEmpty()
        .noneMatch(line -> line.contains("has no kernel"));
    return cost[0];
  }

  @Tag("full")
  @OnDouble(counted = true, settings = "tenon.log=debug")
  void aBatchOfAnEmbedder() throws IOException {
    Path model = Tools.model("sentence-transformers/all-MiniLM-L6-v2+modules");
    try (Embedder embedder = Embedder.load(model, Device.cuda(0))) {
      assertThat(withoutTheCpu(() -> embedder.embed(List.of("A cat", "Yes"))).waits()).isEqualTo(1);
      // So many vectors come back through the pinned memory.
      List<String> texts = Stream.iterate("a", text -> text + " b").limit(64).toList();
      Cost.skipWork();
      assertThat(Cost.warm(() -> embedder.embed(texts)).waits()).isEqualTo(1);
    }
  }

  @OnDouble(counted = true, settings = "tenon.log=debug")
  void aTrainingStep() {
    Device gpu = Device.cuda(0);
    TensorRandom random = TensorRandom.seeded(0).on(gpu);
    Function<List<Tensor>, Tensor> loss =
        p -> {
          Tensor x = Nn.embedding(Tensor.arange(24).remainder(7).reshape(2, 12).to(gpu), p.get(0));
          x = Nn.layerNorm(Nn.gelu(Nn.linear(x, p.get(1))), p.get(2), null, 1e-5);
          x = Nn.dropout(Nn.attention(x, x, x, Attention.defaults().causal()), 0.1, random);
          x = Nn.conv2d(x.reshape(2, 1, 12, 16), p.get(3), null, Conv.defaults());
          Tensor logits = Nn.maxPool2d(Nn.relu(x), Pool.window(2)).reshape(2, -1);
          return Nn.crossEntropy(logits, Tensor.of(new int[] {3, 1}).to(gpu));
        };
    Optimizer adamW = Optimizer.adamW(0.01);
    var state =
        adamW.start(
            Stream.of(new long[][] {{7, 16}, {16, 16}, {16}, {8, 1, 3, 3}})
                .map(shape -> random.normal(FLOAT32, shape))
                .toList());
    Runnable step =
        () -> {
          var result = Grad.valueAndGrad(loss, state.parameters());
          adamW.step(state, Grad.clipByNorm(result.grads(), 1)).close();
          assertThat(result.value().doubleValue()).isFinite();
        };
    assertThat(withoutTheCpu(step).waits()).isEqualTo(1);
  }

  private static Tensor lastOf(long tokens, int... widths) {
    List<Tensor> made = new ArrayList<>();
    for (int width : widths) {
      made.add(Tensor.zeros(Device.cuda(0), FLOAT32, tokens, width));
    }
    return made.get(made.size() - 1);
  }

  /** The tensors of BERT-base, each as long as it lives there. */
  private static void request(long tokens) {
    try (Scope scope = Scope.open()) {
      for (int layer = 0; layer < 12; layer++) {
        scope.retainOnly(lastOf(tokens, 3 * 768, 768, 768, 768, 768, 768));
        scope.retainOnly(lastOf(tokens, 3072, 3072, 768, 768, 768));
      }
    }
  }

  private static void assertRequestsRarelyReachTheDriver(long weights, int batch) {
    Random random = new Random(0);
    try (Tensor held = Tensor.zeros(Device.cuda(0), INT8, weights << 20)) {
      Runnable any = () -> request((1L + random.nextInt(batch)) * (1 + random.nextInt(512)));
      Cost mixed = Cost.of(() -> Stream.generate(() -> any).limit(2000).forEach(Runnable::run));
      System.out.printf("2,000 requests beside %d bytes: %s%n", held.size(), mixed);
      assertThat(mixed.driverAllocations()).isBetween(1L, 200L);
    }
  }

  @Tag("full")
  @OnDouble(value = "memory=8192 others=600", counted = true)
  void requestsOfRandomShapesRarelyReachTheDriversAllocator() throws IOException {
    Cost.skipWork();
    assertRequestsRarelyReachTheDriver(420, 32);
    // A pool that is full of other sizes must give way to a new one.
    request(250 * 512);
    assertThat(Cost.warm(() -> request(250 * 512)).driverAllocations()).isZero();
    // Then the weights leave 1.3 GiB, and at last less than the reserve.
    assertRequestsRarelyReachTheDriver(6200, 32);
    assertRequestsRarelyReachTheDriver(7350, 4);
  }

  @OnDouble(counted = true)
  void indicesOfKnownBoundsCostNoWaitAndOthersOne() {
    Device gpu = Device.cuda(0);
    Tensor x = TensorRandom.seeded(0).on(gpu).normal(FLOAT32, 9);
    Tensor uploaded = Tensor.of(new int[] {8, -9, 0}).to(gpu);
    List<Tensor> known =
        List.of(
            uploaded,
            uploaded.slice(0, 1, 3).astype(INT8),
            Tensor.arange(gpu, INT64, 0, 3, 1).multiply(4),
            x.argmax(),
            x.topK(2).indices(),
            x.argsort(0).take(uploaded));
    known.forEach(indices -> assertThat(Cost.warm(() -> x.take(indices)).waits()).isZero());
    Tensor computed = x.tanh().multiply(8).astype(INT32);
    assertThat(Cost.warm(() -> x.take(computed)).waits()).isEqualTo(1);

    MutableTensor changed = uploaded.mutableCopy();
    changed.setLong(new long[] {2}, 9);
    MutableTensor added = uploaded.mutableCopy();
    added.scatterAdd(Tensor.ones(gpu, INT32, 1), Index.of(Tensor.zeros(gpu, INT32, 1)));
    MutableTensor longer = Tensor.zeros(gpu, INT32, 4).mutableCopy();
    longer.truncate(0, 2);
    Tensor shorter = longer.snapshot();
    longer.append(Tensor.full(gpu, INT32, new long[] {1}, 9), 0);
    assertThat(x.take(shorter).size()).isEqualTo(2);
    Tensor wrapped = Tensor.of(new byte[] {100}).to(gpu).add(100).add(65);
    for (Tensor stray :
        List.of(
            uploaded.add(1), changed.snapshot(), added.snapshot(), longer.snapshot(), wrapped)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> x.take(stray))
          .withMessageContaining("index 9 is out of range");
    }
  }

  @OnDouble(counted = true)
  void scalarsTravelWithTheirLaunchAndAnUpdateSortsItsIndicesAlone() {
    Device gpu = Device.cuda(0);
    Tensor x = Tensor.ones(gpu, FLOAT32, 8, 64, 16);
    assertThat(Cost.warm(() -> x.multiply(2.5)).launches()).isEqualTo(1);
    assertThat(Cost.warm(() -> Nn.rmsNorm(x, null, 1e-5)).launches()).isEqualTo(1);

    MutableTensor cache = x.mutableCopy();
    Index position = Index.of(Tensor.of(new long[] {7}).to(gpu));
    Tensor values = Tensor.zeros(gpu, FLOAT32, 8, 1, 16);
    Cost set = Cost.warm(() -> cache.set(values, Index.all(), position));
    assertThat(set.launches()).isLessThanOrEqualTo(6);
    assertThat(set.waits()).isZero();
  }

  @OnDouble(value = "compile=300", counted = true, settings = "tenon.threads=4")
  void modulesAreCompiledSideBySide() {
    DeviceTest.assertWorks(Device.cuda(0));
    assertThat(Cost.total("mostCompiling")).isEqualTo(4);
  }
}
