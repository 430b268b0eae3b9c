package dev.tenon.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.DType;
import dev.tenon.Nn;
import dev.tenon.Scope;
import dev.tenon.Tensor;
import dev.tenon.TensorRandom;
import dev.tenon.Tokenizer;
import dev.tenon.TopK;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.function.IntPredicate;

/** Continues a text, by a language model of the Llama family. */
public final class Generate {
  private static final String USAGE =
      String.join(
          "\n",
          "usage: Generate [OPTION].. MODEL_DIR",
          "",
          "Continues a text. MODEL_DIR holds config.json, tokenizer.json and the safetensors, as",
          "from https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct",
          "",
          "  --prompt TEXT        is read as it is, with no chat template around it",
          "  --tokens N           the most to add; by default 128",
          "  --temperature T      by default 0.7; 0 always takes the likeliest token",
          "  --seed N             by default 0",
          "  --device auto|cpu|cuda|cuda:N",
          "  --dtype float32|float16|bfloat16   of the weights; by default as they are stored",
          "  --ids 1,2,3          in place of a prompt: takes the likeliest, and never stops early",
          "  --json               prints the new ids and the speeds, after a warm-up");

  /** Sampling chooses among this many of the likeliest tokens. */
  private static final int CANDIDATES = 40;

  private static final int WARM_UP_TOKENS = 48;

  private final Llama model;
  private final double temperature;
  private final int seed;

  private Generate(Llama model, double temperature, int seed) {
    this.model = model;
    this.temperature = temperature;
    this.seed = seed;
  }

  /** Runs the program; {@code --help} lists its arguments. */
  public static void main(String[] args) {
    Set<String> options =
        Set.of(
            "--prompt",
            "--tokens",
            "--temperature",
            "--seed",
            "--device",
            "--dtype",
            "--ids",
            "--json");
    CommandLine.run(USAGE, 1, options, args, Generate::run);
  }

  private static void run(CommandLine arguments) throws IOException {
    Path folder = arguments.path(0);
    String ids =
        arguments.matching("--ids", "[0-9]{1,9}+(,[0-9]{1,9}+)*+", "ids between commas", "");
    if (!ids.isEmpty() && (arguments.has("--prompt") || arguments.has("--temperature"))) {
      throw new CommandLine.UsageException("--ids goes with neither --prompt nor --temperature");
    }
    String dtype =
        arguments.matching(
            "--dtype", "float32|float16|bfloat16", "float32, float16 or bfloat16", "");
    String temperature =
        arguments.matching(
            "--temperature", "[0-9]*\\.?[0-9]+", "a number", ids.isEmpty() ? "0.7" : "0");
    int wanted = arguments.count("--tokens", 128);
    Llama model =
        new Llama(
            folder,
            arguments.device(),
            dtype.isEmpty() ? null : DType.valueOf(dtype.toUpperCase(Locale.ROOT)));
    Generate generator =
        new Generate(model, Double.parseDouble(temperature), arguments.count("--seed", 0));

    if (!ids.isEmpty()) {
      int[] prompt = Arrays.stream(ids.split(",", -1)).mapToInt(Integer::parseInt).toArray();
      if (arguments.has("--json")) {
        generator.printJson(prompt, wanted, Set.of());
      } else {
        System.out.println(Arrays.toString(generator.generate(prompt, wanted, id -> true)));
      }
      return;
    }
    Tokenizer tokenizer = Tokenizer.read(folder);
    int[] prompt =
        tokenizer
            .encode(arguments.matching("--prompt", "(?s).*", "text", "Once upon a time"))
            .ids();
    Set<Integer> ends = ends(folder);
    if (arguments.has("--json")) {
      generator.printJson(prompt, wanted, ends);
      return;
    }
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    Tokenizer.Decoder decoder = tokenizer.decoder();
    // A token's text may depend on those before it.
    Arrays.stream(prompt).forEach(id -> out.print(decoder.next(id)));
    generator.generate(
        prompt,
        wanted,
        id -> {
          out.print(decoder.next(id));
          return !ends.contains(id) && !System.out.checkError();
        });
    out.println(decoder.finish());
  }

  /** The tokens that end a text: one, or a list. */
  private static Set<Integer> ends(Path folder) throws IOException {
    Path own = folder.resolve("generation_config.json");
    Config config = Files.exists(own) ? Config.readFile(own) : Config.read(folder);
    Set<Integer> ends = new HashSet<>();
    if (config.has("eos_token_id")) {
      ends.add((int) config.number("eos_token_id"));
    }
    for (int i = 0; config.has("eos_token_id." + i); i++) {
      ends.add((int) config.number("eos_token_id." + i));
    }
    return ends;
  }

  /** Shows each new token to {@code goesOn}, and returns them all. */
  private int[] generate(int[] prompt, int wanted, IntPredicate goesOn) {
    model.reset();
    if (prompt.length == 0 || (long) prompt.length + wanted > model.room()) {
      throw new IllegalArgumentException(
          ("the prompt has " + prompt.length + " tokens and " + wanted + " are to follow, but the")
              + (" model needs one at least, and takes " + model.room() + " in all"));
    }
    TensorRandom random = TensorRandom.seeded(seed);
    int[] made = new int[wanted];
    for (int count = 0; count < wanted; count++) {
      int[] unread = count == 0 ? prompt : new int[] {made[count - 1]};
      made[count] = Scope.call(() -> sample(model.read(unread), random));
      if (!goesOn.test(made[count])) {
        return Arrays.copyOf(made, count + 1);
      }
    }
    return made;
  }

  private int sample(Tensor logits, TensorRandom random) {
    if (temperature == 0) {
      return (int) logits.argmax().longValue();
    }
    TopK best = logits.topK(Math.min(CANDIDATES, logits.size()));
    Tensor upTo = Nn.softmax(best.values().divide(temperature), 0).cumulativeSum(0);
    Tensor passed = upTo.slice(0, 0, -1).less(random.on(logits.device()).uniform(DType.FLOAT32));
    return (int) best.indices().take(passed.sum()).longValue();
  }

  /** The first new token comes of reading the prompt, and counts toward that speed. */
  private void printJson(int[] prompt, int wanted, Set<Integer> ends) {
    generate(prompt, Math.min(wanted, WARM_UP_TOKENS), id -> true);
    long[] firstAt = {0};
    long start = System.nanoTime();
    int[] made =
        generate(
            prompt,
            wanted,
            id -> {
              firstAt[0] = firstAt[0] == 0 ? System.nanoTime() : firstAt[0];
              return !ends.contains(id);
            });
    long end = System.nanoTime();
    System.out.printf(
        Locale.ROOT,
        "{\"ids\": %s, \"promptTokensPerSecond\": %.1f, \"tokensPerSecond\": %.1f}%n",
        Arrays.toString(made),
        made.length > 0 ? prompt.length * 1e9 / (firstAt[0] - start) : 0,
        made.length > 1 ? (made.length - 1) * 1e9 / (end - firstAt[0]) : 0);
  }
}
