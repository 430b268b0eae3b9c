(ns tenon.errors-test
  (:require [clojure.test :refer [deftest is]]
            [tenon.checks :refer [refuses]]
            [tenon.core :as t]
            [tenon.linalg :as linalg]
            [tenon.nn :as nn]
            [tenon.optim :as optim]))

(deftest an-error-has-the-name-that-was-called
  (refuses
   (t/item [1 2]) #"^item\(int64\[2\]\): "
   (t/all-close? [1 2] [1 2 3]) #"^all-close\?\(int64\[2\], int64\[3\]\): "
   (t/+ [1 2] [1 2 3]) #"^\+\(int64\[2\], int64\[3\]\): "
   (t/< 1 2 :a) #"^<: needs a tensor"
   (t/permute-dims [1] [0 1]) #"^permute-dims\("
   (t/searchsorted [[1]] 1 {:side :right}) #"^searchsorted\("
   (nn/log-softmax [1.0] {:axis 3}) #"^log-softmax\("
   (optim/sgd {:rate -1}) #"^sgd: the rate must"
   (linalg/matrix-rank [1.0]) #"^matrix-rank\("))

(deftest an-error-of-the-callers-own-code-keeps-its-name
  (refuses
   (t/stack (map #(t/matmul % [1 2 3]) [[1 2]])) #"^matmul\("
   (t/stack (map #(throw (IllegalArgumentException. %)) ["mine: no"])) #"^mine: no$"
   (t/vjp #(.matmul % (t/ones [3])) [1.0]) #"^matmul\("))

(deftest an-error-names-the-option
  (let [x (t/ones [1 1 3 3])]
    (refuses
     (nn/conv2d x x {:stride 1 :padding :same})
     #"^conv2d: the option :padding needs an integer of 64 bits, not :same$"
     (t/sum x {:axis [0 1.5]}) #"^sum: the option :axis needs an axis"
     (t/zeros [1] {:dtype :float}) #"^zeros: the option :dtype needs one of"
     (optim/sgd {:rate 0.1 :momentum "0.9"}) #"^sgd: the option :momentum needs a number"
     (t/->str x {:precision -1}) #"^->str: the option :precision must be at least 0, not -1$"
     (nn/group-norm x 0.5 {:epsilon 0.5}) #"^group-norm: needs an integer of 64 bits, not 0.5$")))

(deftest an-error-names-the-position
  (refuses
   (t/tensor (assoc-in (vec (repeat 200 [1 2 3])) [137 2] nil))
   #" at \[137 2\], not nil; for NaN in its place, give tensor the option \{:missing ##NaN\}"
   (t/tensor [(t/tensor [1 2]) [3 "4"]]) #" at \[1 1\], not \"4\""))

(deftest an-error-points-to-what-was-meant
  (let [x (t/ones [5 2])]
    (refuses
     (t/max x x) #"for two tensors, see maximum$"
     (t/mean x 0) #"for an axis, write \{:axis 0\}$"
     (t/zeros 2 3) #"a shape is one vector"
     (t/ones [2] :float32) #"write \{:dtype :float32\}$"
     (t/take 2 x) #"needs the tensor first.*see slice$"
     (t/concat x x) #"as in \(concat \[x y\]\)"
     (t/split x 2) #"see split-by-size$"
     (t/get x (range 3)) #"see take$"
     (t/get x (int-array 2)) #"see take$"
     (t/tensor [{:a 1}]) #"see tenon.table/->tensor$"
     (t/loop [batches (cycle [1])] batches) #"endless sequence.*\(nth batches \(mod step n\)\)"
     (t/set [1 2 3] ##NaN 0) #"^set.*NaN"
     (t/set [1 2 3] [1 ##NaN] [0 2]) #"^set: int64 can't hold NaN"
     (t/append! (t/mutable [1]) [##Inf]) #"^append!: int64 can't hold NaN or an infinity")))

(deftest a-closed-tensor-has-clojures-remedy
  (let [eye (memoize t/eye)]
    (t/with-scope (eye 3) nil)
    (is (thrown-with-msg? IllegalStateException
                          #"^sum: the tensor, float64\[3, 3\], is closed.*detach!.*within outside"
                          (t/sum (eye 3))))
    (is (thrown-with-msg? IllegalStateException
                          #"^\*: tensor 2 of 2, .* close! was called on it.* in shared if"
                          (t/* (t/tensor 1) (doto (t/tensor 1) t/close!))))))
