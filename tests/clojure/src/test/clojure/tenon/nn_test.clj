(ns tenon.nn-test
  (:require [clojure.test :refer [deftest]]
            [tenon.checks :refer [about gives refuses]]
            [tenon.core :as t]
            [tenon.nn :as nn]))

(deftest activations
  (about
   (nn/relu [-1.0 2.0]) [0 2]
   (nn/sigmoid 2.0) 0.8807971
   (nn/silu 2.0) 1.7615942
   (nn/gelu 1.0) 0.8413447
   (nn/gelu-tanh 1.0) 0.8411920
   (nn/softmax [[0.0 0.0]]) [[0.5 0.5]]
   (nn/softmax [[0.0 0.0]] {:axis 0}) [[1 1]]
   (nn/log-softmax [0.0 0.0]) (repeat 2 (Math/log 0.5))))

(deftest normalisation
  (about
   (nn/layer-norm [1.0 3.0]) [-0.999995 0.999995]
   (nn/layer-norm [1.0 3.0] {:weight [2.0 4.0] :bias [10.0 20.0] :epsilon 3}) [9 22]
   (nn/rms-norm [2.0 2.0]) [1 1]
   (nn/rms-norm [2.0 2.0] {:weight [1.0 3.0] :epsilon 12}) [0.5 1.5]
   (nn/batch-norm [[5.0]] [1.0] [3.0] {:weight [3.0] :bias [1.0] :epsilon 1}) [[7]]))

(deftest layers-with-weights
  (about
   (nn/linear [1.0 2.0] [[3.0 4.0]]) [11]
   (nn/linear [1.0 2.0] [[3.0 4.0]] {:bias [1.0]}) [12]
   (nn/embedding [1] [[1.0] [2.0]]) [[2]]
   (nn/conv1d [[1.0 2.0 3.0]] [[[1.0 1.0]]]) [[3 5]]
   (nn/conv1d [[1.0 2.0 3.0]] [[[1.0 1.0]]] {:dilation 2 :bias [1.0]}) [[5]]
   (nn/conv1d [[1.0] [2.0]] [[[3.0]] [[4.0]]] {:groups 2}) [[3] [8]]
   (t/min (nn/conv2d (t/ones [32 8 8]) (t/ones [32 32 3 3]) {:winograd true})) 288
   (nn/conv2d [[[1.0 2.0 3.0]]] [[[[2.0]]]] {:stride [1 2] :padding [0 1]}) [[[0 4 0]]])
  (refuses (nn/conv2d [[[1.0]]] [[[[1.0]]]] {:strides 2}) #"conv2d: has no option :strides"))

(deftest attention
  (let [q [[1.0] [1.0]] k [[0.0] [1.0]] v [[0.0] [4.0]]]
    (about
     (nn/attention q k v) [[2.9242343] [2.9242343]]
     (nn/attention q k v {:scale 0 :causal true}) [[0] [2]]
     (nn/attention q k v {:mask [false true]}) [[4] [4]])))

(deftest pooling-and-resampling
  (about
   (nn/max-pool1d [[1.0 2.0 3.0]] 2 {:ceil-mode true}) [[2 3]]
   (nn/max-pool2d [[[1.0 2.0 3.0]]] [1 2] {:stride 1}) [[[2 3]]]
   (nn/avg-pool1d [[2.0 4.0]] 2 {:padding 1}) [[1 2]]
   (nn/avg-pool2d [[[2.0 4.0]]] [1 2] {:padding [0 1] :exclude-padding true}) [[[2 4]]]
   (nn/resize [0.0 3.0] [4]) [0 0 3 3]
   (nn/resize [0.0 3.0] [4] {:mode :linear :align-corners true}) [0 1 2 3]
   (nn/resize [0.0 0.0 0.0 7.0] [2] {:mode :linear :antialias true}) [0 3]
   (t/get (nn/resize [0.0 1.0] [4] {:mode :cubic}) 0) -0.10546875)
  (refuses (nn/resize [1.0] [2] {:mode :bilinear}) #"needs one of :cubic :linear :nearest"))

(deftest after-the-last-layer
  (about (nn/cross-entropy [[0.0 0.0]] [1]) (Math/log 2))
  (gives (nn/nms [[0.0 0 2 2] [0 0 2 2.1] [5 5 6 6]] [0.1 0.9 0.5] 1/2) [1 2]))

(deftest losses
  (let [logs [[-1.0 -2.0] [-3.0 -5.0]]]
    (about
     (nn/mse-loss [1.0 4.0] [0.0 1.0]) 5
     (nn/l1-loss [1.0 4.0] [0.0 1.0] {:reduction :sum}) 4
     (nn/huber-loss [1.0 4.0] [0.0 1.0]) 1.5
     (nn/huber-loss [1.0 4.0] [0.0 1.0] {:delta 2 :reduction :none}) [0.5 4]
     (nn/binary-cross-entropy-with-logits [0.0] [1.0]) (Math/log 2)
     (nn/nll-loss logs [1 0]) 2.5
     (nn/nll-loss logs [1 0] {:class-weights [3.0 1.0]}) 2.75
     (nn/nll-loss logs [1 -100] {:ignore-label -100}) 2
     (nn/nll-loss logs [1 0] {:label-smoothing 1}) 2.75
     (nn/cross-entropy [[0.0 0.0]] [1] {:reduction :none}) [(Math/log 2)])
    (refuses (nn/mse-loss [1.0] [1.0] {:ignore-label 1}) #"has no option :ignore-label")))

(deftest layers-of-training
  (let [options {:weight [3.0] :bias [1.0] :momentum 0.5 :epsilon 3}
        {:keys [output mean variance]} (nn/batch-norm-training [[1.0] [3.0]] [0.0] [1.0] options)]
    (about output [[-0.5] [2.5]] mean [1] variance [1.5]))
  (about (:mean (nn/batch-norm-training [[1.0] [3.0]] [0.0] [1.0])) [0.2]
         (t/unique-values (nn/dropout (t/ones [100]) 0.75 (t/rng 1))) [0 4]))

(deftest over-a-cache
  (about
   (nn/attention [[0.0] [0.0]] [[0.0] [0.0] [0.0]] [[0.0] [2.0] [4.0]] {:causal :lower-right})
   [[1] [2]]
   (nn/rotary [1.0 2.0 3.0 4.0] [0.0 1.0] [1.0 0.0]) [-3 2 1 4]
   (nn/rotary [1.0 2.0 3.0 4.0] [0.0 1.0] [1.0 0.0] {:interleaved true}) [-2 1 3 4]))

(deftest scaling-and-enlarging
  (about
   (nn/normalize [[3.0 4.0] [0.0 0.0]]) [[0.6 0.8] [0 0]]
   (nn/normalize [[1.0] [3.0]] {:axis 0 :order 1 :epsilon 8}) [[0.125] [0.375]]
   (nn/group-norm [[1.0 3.0 5.0 9.0]] 2 {:weight [1 2 3 4] :bias [1 1 1 1] :epsilon 0}) [[0 3 -2 5]]
   (nn/conv-transpose2d [[[1.0 2.0]]] [[[[1.0]]]] {:stride 2 :output-padding [0 1]}) [[[1 0 2 0]]])
  (refuses (nn/conv2d [[[1.0]]] [[[[1.0]]]] {:output-padding 1}) #"has no option"))
