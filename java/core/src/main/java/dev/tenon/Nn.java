package dev.tenon;

import dev.tenon.Ops.Unary;
import org.jspecify.annotations.Nullable;

/**
 * Layers of neural networks, as {@code torch.nn.functional} defines them. Errors are as for {@link
 * Tensor}.
 */
public final class Nn {
  private Nn() {}

  /** Returns {@code max(x, 0)}. */
  public static Tensor relu(Tensor x) {
    return Checks.given(x, "relu", "the tensor").unary(Unary.RELU);
  }

  /** Returns {@code 1 / (1 + exp(-x))}. */
  public static Tensor sigmoid(Tensor x) {
    return Checks.given(x, "sigmoid", "the tensor").unary(Unary.SIGMOID);
  }

  /** Returns {@code x * sigmoid(x)}. */
  public static Tensor silu(Tensor x) {
    return Checks.given(x, "silu", "the tensor").unary(Unary.SILU);
  }

  /** Returns {@code x * (1 + erf(x / sqrt(2))) / 2}. */
  public static Tensor gelu(Tensor x) {
    return Checks.given(x, "gelu", "the tensor").unary(Unary.GELU);
  }

  /** Returns the approximation of {@link #gelu} by {@code tanh} that GPT-2 uses. */
  public static Tensor geluTanh(Tensor x) {
    return Checks.given(x, "geluTanh", "the tensor").unary(Unary.GELU_TANH);
  }

  /** Returns {@code exp(x) / sum(exp(x))} along an axis, without overflow on the way. */
  public static Tensor softmax(Tensor x, int axis) {
    return Ops.softmax(x, axis);
  }

  /** Returns the logarithm of {@link #softmax}, accurate where that is tiny. */
  public static Tensor logSoftmax(Tensor x, int axis) {
    return Ops.logSoftmax(x, axis);
  }

  /**
   * Normalises to mean 0 and variance 1 over the last axis, or as many as the weight has, then
   * multiplies by the weight and adds the bias. Either may be null.
   */
  public static Tensor layerNorm(
      Tensor x, @Nullable Tensor weight, @Nullable Tensor bias, double epsilon) {
    return Ops.layerNorm(x, weight, bias, epsilon);
  }

  /**
   * Normalises {@code [batch, channels, ..]} to mean 0 and variance 1 over each of so many groups
   * of channels, then multiplies each channel by its weight and adds its bias. Either may be null.
   */
  public static Tensor groupNorm(
      Tensor x, long groups, @Nullable Tensor weight, @Nullable Tensor bias, double epsilon) {
    return Ops.groupNorm(x, groups, weight, bias, epsilon);
  }

  /** Scales the vectors along an axis to a Euclidean length of 1. One of zeros stays so. */
  public static Tensor normalize(Tensor x, int axis) {
    return normalize(x, axis, 2, 1e-12);
  }

  /**
   * Divides the vectors along an axis by their norm of this order, or by {@code epsilon} where that
   * is more.
   */
  public static Tensor normalize(Tensor x, int axis, double order, double epsilon) {
    return Ops.normalize(x, axis, order, epsilon);
  }

  /**
   * Divides by the root mean square over the last axis, or as many as the weight has, then
   * multiplies by the weight, which may be null.
   */
  public static Tensor rmsNorm(Tensor x, @Nullable Tensor weight, double epsilon) {
    return Ops.rmsNorm(x, weight, epsilon);
  }

  /**
   * Normalises the channels on axis 1 with stored statistics, then multiplies by the weight and
   * adds the bias. Either of those may be null.
   */
  public static Tensor batchNorm(
      Tensor x,
      Tensor mean,
      Tensor variance,
      @Nullable Tensor weight,
      @Nullable Tensor bias,
      double epsilon) {
    return Ops.batchNorm(x, mean, variance, weight, bias, epsilon);
  }

  /**
   * Normalises the channels on axis 1 with the batch's own statistics, then multiplies by the
   * weight and adds the bias. Either of those may be null. It also moves the running {@code mean}
   * and {@code variance}, which {@link #batchNorm} takes, toward the batch's by {@code momentum}.
   */
  public static BatchNorm batchNormTraining(
      Tensor x,
      Tensor mean,
      Tensor variance,
      @Nullable Tensor weight,
      @Nullable Tensor bias,
      double momentum,
      double epsilon) {
    return new BatchNorm(Ops.batchNormTraining(x, mean, variance, weight, bias, momentum, epsilon));
  }

  /**
   * Zeroes each element with a probability, and scales the others so that the mean stays. It draws
   * on the device of {@code x}.
   */
  public static Tensor dropout(Tensor x, double probability, TensorRandom random) {
    return Checks.given(random, "dropout", "the random source").dropout(x, probability);
  }

  /** Returns {@code x} times the transpose of a weight {@code [out, in]}. */
  public static Tensor linear(Tensor x, Tensor weight) {
    return linear(x, weight, null);
  }

  /**
   * Returns {@code x} times the transpose of a weight {@code [out, in]}, plus a bias {@code [out]}.
   */
  public static Tensor linear(Tensor x, Tensor weight, @Nullable Tensor bias) {
    return Ops.linear(x, weight, bias);
  }

  /** Returns the rows of {@code table} for integer ids, none of them negative. */
  public static Tensor embedding(Tensor ids, Tensor table) {
    return Ops.embedding(ids, table);
  }

  /** Returns scaled dot-product attention with the default options. */
  public static Tensor attention(Tensor query, Tensor key, Tensor value) {
    return attention(query, key, value, Attention.defaults());
  }

  /**
   * Returns scaled dot-product attention of {@code [.., queries, size]} over keys {@code [.., keys,
   * size]} and values {@code [.., keys, any]}. The query heads, on axis -3, may be a multiple of
   * the key heads, each of which then serves a run of them. A masked key has no effect, whatever it
   * holds, and a query whose keys are all masked gives zeros.
   */
  public static Tensor attention(Tensor query, Tensor key, Tensor value, Attention options) {
    Checks.given(options, "attention", "the options");
    return Ops.attention(query, key, value, options.mask, options.causal, options.scale);
  }

  /**
   * Returns rotary embedding: pairs of the last axis, turned by the angles whose cosines and sines
   * are given. With {@code n} angles on their last axis, element {@code i} pairs with {@code i +
   * n}, as in Hugging Face's Llama, and elements from {@code 2 * n} on stay. The other axes of the
   * angles broadcast to those of {@code x}.
   */
  public static Tensor rotary(Tensor x, Tensor cos, Tensor sin) {
    return Ops.rotary(x, cos, sin, false);
  }

  /** As {@link #rotary}, but each even element pairs with the next, as in GPT-J. */
  public static Tensor rotaryInterleaved(Tensor x, Tensor cos, Tensor sin) {
    return Ops.rotary(x, cos, sin, true);
  }

  /**
   * Convolves {@code [batch, channels, length]}, whose batch axis is optional, with a weight {@code
   * [filters, channels / groups, size]}, and adds a bias {@code [filters]} unless it is null.
   */
  public static Tensor conv1d(Tensor x, Tensor weight, @Nullable Tensor bias, Conv options) {
    Conv.checkPlain(options, "conv1d");
    return Ops.conv1d(
        x, weight, bias, options.stride, options.padding, options.dilation, options.groups);
  }

  /**
   * Convolves {@code [batch, channels, height, width]}, whose batch axis is optional, with a weight
   * {@code [filters, channels / groups, height, width]}, and adds a bias {@code [filters]} unless
   * it is null.
   */
  public static Tensor conv2d(Tensor x, Tensor weight, @Nullable Tensor bias, Conv options) {
    Conv.checkPlain(options, "conv2d");
    return Ops.conv2d(
        x,
        weight,
        bias,
        options.stride,
        options.padding,
        options.dilation,
        options.groups,
        options.winograd);
  }

  /**
   * Enlarges images by the transpose of {@link #conv2d} with the same options. The weight is {@code
   * [channels, filters / groups, height, width]}, and the bias {@code [filters]} may be null.
   */
  public static Tensor convTranspose2d(
      Tensor x, Tensor weight, @Nullable Tensor bias, Conv options) {
    Checks.given(options, "convTranspose2d", "the options");
    return Ops.convTranspose2d(
        x,
        weight,
        bias,
        options.stride,
        options.padding,
        options.dilation,
        options.groups,
        options.outputPadding);
  }

  /**
   * Returns the greatest value of each window of {@code [batch, channels, length]}, whose batch
   * axis is optional.
   */
  public static Tensor maxPool1d(Tensor x, Pool options) {
    Checks.given(options, "maxPool1d", "the options");
    return Ops.maxPool1d(x, options.window, options.stride, options.padding, options.ceilMode);
  }

  /**
   * Returns the greatest value of each window of {@code [batch, channels, height, width]}, whose
   * batch axis is optional.
   */
  public static Tensor maxPool2d(Tensor x, Pool options) {
    Checks.given(options, "maxPool2d", "the options");
    return Ops.maxPool2d(x, options.window, options.stride, options.padding, options.ceilMode);
  }

  /**
   * Returns the mean of each window of {@code [batch, channels, length]}, whose batch axis is
   * optional.
   */
  public static Tensor avgPool1d(Tensor x, Pool options) {
    Checks.given(options, "avgPool1d", "the options");
    return Ops.avgPool1d(
        x, options.window, options.stride, options.padding, options.ceilMode, options.countPadding);
  }

  /**
   * Returns the mean of each window of {@code [batch, channels, height, width]}, whose batch axis
   * is optional.
   */
  public static Tensor avgPool2d(Tensor x, Pool options) {
    Checks.given(options, "avgPool2d", "the options");
    return Ops.avgPool2d(
        x, options.window, options.stride, options.padding, options.ceilMode, options.countPadding);
  }

  /** Resamples the last axes to new sizes. Integers are rounded back to their dtype. */
  public static Tensor resize(Tensor x, Resize options) {
    Checks.given(options, "resize", "the options");
    return Ops.resize(x, options.sizes, options.mode, options.alignCorners, options.antialias);
  }

  /**
   * Returns the mean cross-entropy of logits whose classes are on axis 1, or on the only axis.
   * Integer targets are labels, and float targets are probabilities in the logits' shape.
   */
  public static Tensor crossEntropy(Tensor logits, Tensor targets) {
    return crossEntropy(logits, targets, Loss.defaults());
  }

  /** As {@link #crossEntropy(Tensor, Tensor)}, with options. */
  public static Tensor crossEntropy(Tensor logits, Tensor targets, Loss options) {
    Checks.given(options, "crossEntropy", "the options");
    return Ops.crossEntropy(
        logits,
        targets,
        options.classWeights,
        options.ignoredLabel,
        options.smoothing,
        options.reduction);
  }

  /** As {@link #crossEntropy(Tensor, Tensor)}, from the logarithms of probabilities and labels. */
  public static Tensor nllLoss(Tensor logs, Tensor labels) {
    return nllLoss(logs, labels, Loss.defaults());
  }

  /** As {@link #nllLoss(Tensor, Tensor)}, with options. */
  public static Tensor nllLoss(Tensor logs, Tensor labels, Loss options) {
    Checks.given(options, "nllLoss", "the options");
    return Ops.nllLoss(
        logs,
        labels,
        options.classWeights,
        options.ignoredLabel,
        options.smoothing,
        options.reduction);
  }

  /**
   * Returns the mean cross-entropy of {@code sigmoid(logits)} and targets from 0 to 1, of the same
   * shape.
   */
  public static Tensor binaryCrossEntropyWithLogits(Tensor logits, Tensor targets) {
    return binaryCrossEntropyWithLogits(logits, targets, Loss.defaults());
  }

  /** As {@link #binaryCrossEntropyWithLogits(Tensor, Tensor)}, with options. */
  public static Tensor binaryCrossEntropyWithLogits(Tensor logits, Tensor targets, Loss options) {
    return Ops.binaryCrossEntropyWithLogits(
        logits, targets, Loss.reductionAlone(options, "binaryCrossEntropyWithLogits"));
  }

  /** Returns the mean squared difference of two tensors of one shape. */
  public static Tensor mseLoss(Tensor x, Tensor targets) {
    return mseLoss(x, targets, Loss.defaults());
  }

  /** As {@link #mseLoss(Tensor, Tensor)}, with options. */
  public static Tensor mseLoss(Tensor x, Tensor targets, Loss options) {
    return Ops.mseLoss(x, targets, Loss.reductionAlone(options, "mseLoss"));
  }

  /** Returns the mean absolute difference of two tensors of one shape. */
  public static Tensor l1Loss(Tensor x, Tensor targets) {
    return l1Loss(x, targets, Loss.defaults());
  }

  /** As {@link #l1Loss(Tensor, Tensor)}, with options. */
  public static Tensor l1Loss(Tensor x, Tensor targets, Loss options) {
    return Ops.l1Loss(x, targets, Loss.reductionAlone(options, "l1Loss"));
  }

  /**
   * Returns the mean Huber loss of two tensors of one shape: half the squared difference up to
   * {@code delta}, and linear beyond.
   */
  public static Tensor huberLoss(Tensor x, Tensor targets, double delta) {
    return huberLoss(x, targets, delta, Loss.defaults());
  }

  /** As {@link #huberLoss(Tensor, Tensor, double)}, with options. */
  public static Tensor huberLoss(Tensor x, Tensor targets, double delta, Loss options) {
    return Ops.huberLoss(x, targets, delta, Loss.reductionAlone(options, "huberLoss"));
  }

  /**
   * Returns the positions of the boxes that non-maximum suppression keeps, best first. Boxes are
   * {@code [n, 4]} as {@code x1, y1, x2, y2}; one goes if its intersection over union with a better
   * one that stays is above the threshold.
   */
  public static Tensor nms(Tensor boxes, Tensor scores, double threshold) {
    return Ops.nms(boxes, scores, threshold);
  }
}
