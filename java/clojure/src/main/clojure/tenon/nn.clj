(ns tenon.nn
  "Layers of neural networks, as `torch.nn.functional` defines them. Images are
  [batch channels height width], and their batch axis is optional. The conventions of `tenon.core`
  hold here too."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]])
  (:import (dev.tenon Attention Conv Loss Nn Pool Resize Tensor TensorRandom)))

(set! *warn-on-reflection* true)

;;; Activations

(defn relu
  "Returns `max(x, 0)`."
  ^Tensor [x]
  (Nn/relu (data/coerce "relu" x)))

(defn sigmoid
  "Returns `1 / (1 + exp(-x))`."
  ^Tensor [x]
  (Nn/sigmoid (data/coerce "sigmoid" x)))

(defn silu
  "Returns `x * sigmoid(x)`."
  ^Tensor [x]
  (Nn/silu (data/coerce "silu" x)))

(defn gelu
  "Returns `x * (1 + erf(x / sqrt(2))) / 2`."
  ^Tensor [x]
  (Nn/gelu (data/coerce "gelu" x)))

(defn gelu-tanh
  "Returns the approximation of `gelu` by tanh that GPT-2 uses."
  ^Tensor [x]
  (Nn/geluTanh (data/coerce "gelu-tanh" x)))

(defn softmax
  "Returns `exp(x) / sum(exp(x))`, without overflow on the way. Options: :axis (-1)."
  (^Tensor [x] (softmax x nil))
  (^Tensor [x opts]
   (Nn/softmax (data/coerce "softmax" x) (args/axis-option "softmax" opts -1))))

(defn log-softmax
  "Returns the logarithm of `softmax`, accurate where that is tiny. Options: :axis (-1)."
  (^Tensor [x] (log-softmax x nil))
  (^Tensor [x opts]
   (Nn/logSoftmax (data/coerce "log-softmax" x) (args/axis-option "log-softmax" opts -1))))

;;; Normalisation

(defn layer-norm
  "Normalises to mean 0 and variance 1 over the last axis, or as many as the weight has.
  Options: the :weight to multiply by, the :bias to add, and :epsilon (1e-5)."
  (^Tensor [x] (layer-norm x nil))
  (^Tensor [x opts]
   (let [op "layer-norm"
         {:keys [weight bias epsilon]} (args/options op opts [:weight :bias :epsilon])
         x (data/coerce op x)]
     (Nn/layerNorm x
                   (data/optional op x weight)
                   (data/optional op x bias)
                   (args/real op (or epsilon 1e-5))))))

(defn group-norm
  "Normalises [batch channels ..] to mean 0 and variance 1 over each of so many `groups` of
  channels. Options: a :weight and a :bias for each channel, and :epsilon (1e-5)."
  (^Tensor [x groups] (group-norm x groups nil))
  (^Tensor [x groups opts]
   (let [op "group-norm"
         {:keys [weight bias epsilon]} (args/options op opts [:weight :bias :epsilon])
         x (data/coerce op x)]
     (Nn/groupNorm x
                   (args/integer op groups)
                   (data/optional op x weight)
                   (data/optional op x bias)
                   (args/real op (or epsilon 1e-5))))))

(defn normalize
  "Scales vectors to a norm of 1. Options: :axis (-1); the norm's :order (2); and :epsilon (1e-12),
  the least that a vector is divided by."
  (^Tensor [x] (normalize x nil))
  (^Tensor [x opts]
   (Nn/normalize (data/coerce "normalize" x)
                 (args/axis-option "normalize" opts -1 :order :epsilon)
                 (args/real "normalize" (or (:order opts) 2))
                 (args/real "normalize" (or (:epsilon opts) 1e-12)))))

(defn rms-norm
  "Divides by the root mean square over the last axis, or as many as the weight has.
  Options: the :weight to multiply by, and :epsilon (1e-6)."
  (^Tensor [x] (rms-norm x nil))
  (^Tensor [x opts]
   (let [op "rms-norm"
         {:keys [weight epsilon]} (args/options op opts [:weight :epsilon])
         x (data/coerce op x)]
     (Nn/rmsNorm x (data/optional op x weight) (args/real op (or epsilon 1e-6))))))

(defn batch-norm
  "Normalises the channels on axis 1 with their stored `mean` and `variance`.
  Options: the :weight to multiply by, the :bias to add, and :epsilon (1e-5)."
  (^Tensor [x mean variance] (batch-norm x mean variance nil))
  (^Tensor [x mean variance opts]
   (let [op "batch-norm"
         {:keys [weight bias epsilon]} (args/options op opts [:weight :bias :epsilon])
         x (data/coerce op x)]
     (Nn/batchNorm x
                   (data/beside op x mean)
                   (data/beside op x variance)
                   (data/optional op x weight)
                   (data/optional op x bias)
                   (args/real op (or epsilon 1e-5))))))

(defn batch-norm-training
  "Normalises the channels on axis 1 with the batch's own statistics. Returns the :output, and the
  running :mean and :variance, moved toward the batch's. Options: the :weight to multiply by, the
  :bias to add, :momentum (0.1) and :epsilon (1e-5)."
  ([x mean variance] (batch-norm-training x mean variance nil))
  ([x mean variance opts]
   (let [op "batch-norm-training"
         {:keys [weight bias momentum epsilon]}
         (args/options op opts [:weight :bias :momentum :epsilon])
         x (data/coerce op x)
         result (Nn/batchNormTraining x
                                      (data/beside op x mean)
                                      (data/beside op x variance)
                                      (data/optional op x weight)
                                      (data/optional op x bias)
                                      (args/real op (or momentum 0.1))
                                      (args/real op (or epsilon 1e-5)))]
     {:output (.output result) :mean (.mean result) :variance (.variance result)})))

(defn dropout
  "Zeroes each element with a `probability`, and scales the others so that the mean stays. `rng` is
  from `tenon.core/rng`."
  ^Tensor [x probability rng]
  (Nn/dropout (data/coerce "dropout" x)
              (args/real "dropout" probability)
              (args/instance "dropout" TensorRandom "a source from rng" rng)))

;;; Layers with weights

(defn linear
  "Returns `x` times the transpose of a `weight` [out in]. Options: a :bias [out] to add."
  (^Tensor [x weight] (linear x weight nil))
  (^Tensor [x weight opts]
   (let [{:keys [bias]} (args/options "linear" opts [:bias])
         [x weight] (data/together "linear" [x weight])]
     (Nn/linear x weight (data/optional "linear" x bias)))))

(defn embedding
  "Returns the rows of `table` for integer `ids`, none of them negative."
  ^Tensor [ids table]
  (let [table (data/coerce "embedding" table)]
    (Nn/embedding (data/positions "embedding" table ids) table)))

(defn attention
  "Returns scaled dot-product attention of `query` [.. queries size] over `key` [.. keys size] and
  `value` [.. keys any]. The query heads, on axis -3, may be a multiple of the key heads. A masked
  key has no effect, and a query whose keys are all masked gives zeros. Options:

  * :mask    broadcasts to [.. queries keys]. A :bool one is true where a key takes part, and a
             float one is added to the scores.
  * :causal  true lets query i see keys 0 to i only. With :lower-right the last query sees the
             last key, as over a cache.
  * :scale   the factor of the scores (1 over the square root of the size)"
  (^Tensor [query key value] (attention query key value nil))
  (^Tensor [query key value opts]
   (let [{:keys [mask causal scale]} (args/options "attention" opts [:mask :causal :scale])
         [query key value] (data/together "attention" [query key value])]
     (Nn/attention query key value
                   (cond-> (Attention/defaults)
                     mask (.mask (data/beside "attention" query mask))
                     (= causal :lower-right) .causalLowerRight
                     (and causal (not= causal :lower-right)) .causal
                     scale (.scale (args/real "attention" scale)))))))

(defn rotary
  "Returns rotary embedding: pairs of the last axis, turned by the angles whose `cos` and `sin` are
  given. With n angles on their last axis, element i pairs with i + n, or with the option
  :interleaved with its neighbour. Elements from 2n on stay."
  (^Tensor [x cos sin] (rotary x cos sin nil))
  (^Tensor [x cos sin opts]
   (let [[x cos sin] (data/together "rotary" [x cos sin])]
     (if (:interleaved (args/options "rotary" opts [:interleaved]))
       (Nn/rotaryInterleaved x cos sin)
       (Nn/rotary x cos sin)))))

(defn- convolve [op f x weight opts & more]
  (let [{:keys [bias stride padding dilation groups output-padding winograd]}
        (args/options op opts (into [:bias :stride :padding :dilation :groups] more))
        [x weight] (data/together op [x weight])]
    (f x weight (data/optional op x bias)
       (cond-> (Conv/defaults)
         stride (.stride (args/sizes op stride))
         padding (.padding (args/sizes op padding))
         dilation (.dilation (args/sizes op dilation))
         output-padding (.outputPadding (args/sizes op output-padding))
         groups (.groups (args/integer op groups))
         winograd (.winograd)))))

(defn conv1d
  "Convolves [batch channels length] with a `weight` [filters channels/groups size].
  The options are those of `conv2d`, but for :winograd."
  (^Tensor [x weight] (conv1d x weight nil))
  (^Tensor [x weight opts] (convolve "conv1d" #(Nn/conv1d %1 %2 %3 %4) x weight opts)))

(defn conv2d
  "Convolves images with a `weight` [filters channels/groups height width]. Options: a :bias
  [filters]; :groups (1); and :stride (1), :padding (0) and :dilation (1), each one integer or a
  vector with one for each spatial axis. :winograd allows Winograd's method, which is up to twice as
  fast for 3 x 3 kernels on the CPU, but whose rounding errors suit no masked or identity kernel."
  (^Tensor [x weight] (conv2d x weight nil))
  (^Tensor [x weight opts] (convolve "conv2d" #(Nn/conv2d %1 %2 %3 %4) x weight opts :winograd)))

(defn conv-transpose2d
  "Enlarges images by the transpose of `conv2d`, with a `weight` [channels filters/groups height
  width]. It has the options of `conv1d`, and :output-padding (0), the rows and columns to add at
  the end."
  (^Tensor [x weight] (conv-transpose2d x weight nil))
  (^Tensor [x weight opts]
   (convolve "conv-transpose2d" #(Nn/convTranspose2d %1 %2 %3 %4) x weight opts :output-padding)))

;;; Pooling and resampling

(defn- pool
  ^Pool [op window opts & more]
  (let [{:keys [stride padding ceil-mode exclude-padding]}
        (args/options op opts (list* :stride :padding :ceil-mode more))]
    (cond-> (Pool/window (args/sizes op window))
      stride (.stride (args/sizes op stride))
      padding (.padding (args/sizes op padding))
      ceil-mode .ceilMode
      exclude-padding .excludePadding)))

(defn max-pool1d
  "Returns the greatest value of each window of [batch channels length].
  The options are those of `max-pool2d`."
  (^Tensor [x window] (max-pool1d x window nil))
  (^Tensor [x window opts]
   (Nn/maxPool1d (data/coerce "max-pool1d" x) (pool "max-pool1d" window opts))))

(defn max-pool2d
  "Returns the greatest value of each window of the images. The `window`, and the options :stride
  (the window) and :padding (0), are one integer or a vector with one for each spatial axis.
  :ceil-mode adds a last window where the input doesn't fill one."
  (^Tensor [x window] (max-pool2d x window nil))
  (^Tensor [x window opts]
   (Nn/maxPool2d (data/coerce "max-pool2d" x) (pool "max-pool2d" window opts))))

(defn avg-pool1d
  "Returns the mean of each window of [batch channels length].
  The options are those of `avg-pool2d`."
  (^Tensor [x window] (avg-pool1d x window nil))
  (^Tensor [x window opts]
   (Nn/avgPool1d (data/coerce "avg-pool1d" x) (pool "avg-pool1d" window opts :exclude-padding))))

(defn avg-pool2d
  "Returns the mean of each window of the images. The options are those of `max-pool2d`, and
  :exclude-padding, without which the padding counts as zeros."
  (^Tensor [x window] (avg-pool2d x window nil))
  (^Tensor [x window opts]
   (Nn/avgPool2d (data/coerce "avg-pool2d" x) (pool "avg-pool2d" window opts :exclude-padding))))

(defn resize
  "Resamples the last axes to new `sizes`, as PyTorch's `interpolate` does. Options:

  * :mode           :nearest (the default), :linear or :cubic
  * :align-corners  lines up the centres of the corner elements, rather than their outer edges
  * :antialias      widens the filter when shrinking, as Pillow does"
  (^Tensor [x sizes] (resize x sizes nil))
  (^Tensor [x sizes opts]
   (let [{:keys [mode align-corners antialias]}
         (args/options "resize" opts [:mode :align-corners :antialias])
         modes {:nearest #(Resize/nearest %) :linear #(Resize/linear %) :cubic #(Resize/cubic %)}
         make (args/choice "resize" modes (or mode :nearest))
         ^Resize plain (make (args/sizes "resize" sizes))]
     (Nn/resize (data/coerce "resize" x)
                (cond-> plain align-corners .alignCorners antialias .antialias)))))

;;; After the last layer

(defn- loss ^Loss [op x opts known]
  (let [{:keys [reduction class-weights ignore-label label-smoothing]}
        (args/options op opts (cons :reduction known))
        all (Loss/defaults)
        reductions {:mean all :sum (.sum all) :none (.unreduced all)}
        ^Loss reduced (args/choice op reductions (or reduction :mean))]
    (cond-> reduced
      class-weights (.classWeights (data/beside op x class-weights))
      ignore-label (.ignoreLabel (args/integer op ignore-label))
      label-smoothing (.labelSmoothing (args/real op label-smoothing)))))

(def ^:private class-options [:class-weights :ignore-label :label-smoothing])

(defn cross-entropy
  "Returns the mean cross-entropy of `logits` whose classes are on axis 1, or on the only axis.
  Integer `targets` are labels, and float ones are probabilities in the shape of the logits.

  * :reduction        :mean, :sum, or :none for each loss. All losses have this option.
  * :class-weights    a mean over labels then divides by the sum of their weights
  * :ignore-label     a label that has no loss, and doesn't count in the mean
  * :label-smoothing  the share of each target that is spread over all classes"
  (^Tensor [logits targets] (cross-entropy logits targets nil))
  (^Tensor [logits targets opts]
   (let [op "cross-entropy"
         x (data/coerce op logits)]
     (Nn/crossEntropy x (data/positions op x targets) (loss op x opts class-options)))))

(defn nll-loss
  "As `cross-entropy`, from the logarithms of probabilities and `labels`."
  (^Tensor [logs labels] (nll-loss logs labels nil))
  (^Tensor [logs labels opts]
   (let [op "nll-loss"
         x (data/coerce op logs)]
     (Nn/nllLoss x (data/positions op x labels) (loss op x opts class-options)))))

(defn binary-cross-entropy-with-logits
  "Returns the mean cross-entropy of `(sigmoid x)` and `targets` from 0 to 1, of the same shape.
  Options: :reduction."
  (^Tensor [x targets] (binary-cross-entropy-with-logits x targets nil))
  (^Tensor [x targets opts]
   (let [op "binary-cross-entropy-with-logits"
         [x targets] (data/together op [x targets])]
     (Nn/binaryCrossEntropyWithLogits x targets (loss op x opts [])))))

(defn mse-loss
  "Returns the mean squared difference of two tensors of one shape. Options: :reduction."
  (^Tensor [x targets] (mse-loss x targets nil))
  (^Tensor [x targets opts]
   (let [op "mse-loss"
         [x targets] (data/together op [x targets])]
     (Nn/mseLoss x targets (loss op x opts [])))))

(defn l1-loss
  "Returns the mean absolute difference of two tensors of one shape. Options: :reduction."
  (^Tensor [x targets] (l1-loss x targets nil))
  (^Tensor [x targets opts]
   (let [op "l1-loss"
         [x targets] (data/together op [x targets])]
     (Nn/l1Loss x targets (loss op x opts [])))))

(defn huber-loss
  "Returns the mean Huber loss of two tensors of one shape: half the squared difference up to the
  option :delta (1), and linear beyond. Also :reduction."
  (^Tensor [x targets] (huber-loss x targets nil))
  (^Tensor [x targets opts]
   (let [op "huber-loss"
         [x targets] (data/together op [x targets])
         options (loss op x opts [:delta])]
     (Nn/huberLoss x targets (args/real op (or (:delta opts) 1)) options))))

(defn nms
  "Returns the positions of the `boxes` that non-maximum suppression keeps, best first. Each box is
  [x1 y1 x2 y2]; one goes if its intersection over union with a better one that stays is above
  the `threshold`."
  ^Tensor [boxes scores threshold]
  (let [[boxes scores] (data/together "nms" [boxes scores])]
    (Nn/nms boxes scores (args/real "nms" threshold))))
