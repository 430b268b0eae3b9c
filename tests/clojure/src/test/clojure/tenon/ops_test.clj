(ns tenon.ops-test
  "The values of ops are the oracle's concern. These tests show that arguments reach them."
  (:require [clojure.string :as str]
            [clojure.test :refer [are deftest is]]
            [tenon.checks :refer [about gives refuses]]
            [tenon.core :as t])
  (:import (dev.tenon DType Tensor TensorRandom)))

(def m [[1 2 3] [4 5 6]])

(defn- float32 [data] (t/tensor data {:dtype :float32}))

(deftest arithmetic-is-variadic
  (let [x (t/tensor [2 4])]
    (gives
     (t/+) 0
     (t/*) 1
     (t/+ x) [2 4]
     (t/- x) [-2 -4]
     (t// x) [0.5 0.25]
     (t/+ 1 x x [10 20]) [15 29]
     (t/- 10 x 1) [7 5]
     (t/* 2 3 x x) [24 96]
     (t// 8 x 2) [2.0 1.0]
     (t/+ 1 2) 3
     (t/maximum 3 x [5 0]) [5 4]
     (t/minimum 3 x [1 9]) [1 3]
     (t/pow 2 x) [4 16]
     (t/< 1 x 3) [true false]
     (t/<= 2 x [2 3]) [true false]
     (t/> 4 x) [true false]
     (t/>= 4 x 3) [false true]
     (t/matmul-as (t/tensor [100] {:dtype :int8}) (t/tensor [100] {:dtype :int8}) :int32) 10000
     (t/matmul [[1 2]] [[3] [4]] [[2]]) [[22]])
    (is (not (identical? x (t/+ x))))))

(deftest a-number-never-widens-a-tensor-of-its-kind
  (doseq [op [t/+ t/- t/* t// t/pow t/maximum t/remainder t/hypot]
          number [2 2.5 5/2 2N 2.5M (int 2) (float 2.5) 100000000000000000000N]]
    (is (= :float32
           (t/dtype (op (float32 [1]) number))
           (t/dtype (op number (float32 [1]))))))
  (let [small (t/tensor [100] {:dtype :uint8})]
    (gives
     (t/dtype (t/* 2 0.5 (float32 [1]))) :float32
     (t/dtype (t/+ 1 (float-array 1))) :float32
     (t/dtype (t/- 200 small)) :uint8
     (t// 1000 small) [10.0]
     (t// 1000 2 small) [5.0]
     (t/> 1000 small) [true]
     (t/+ small 1/2) [100.5]
     (t/- Long/MAX_VALUE (t/tensor 1)) (dec Long/MAX_VALUE)
     (t/dtype (t/scalar-like small 1)) :uint8
     (t/scalar-like small 7) 7
     (t/dtype (t/where [true] (float32 [1]) 0)) :float32)
    (refuses (t/+ small 1000) #"1000")))

(defn- kebab [method]
  (str/replace (.getName method) #"[A-Z]" #(str "-" (str/lower-case %))))

(defn- outcome [f]
  (try
    (let [result (f)] (str result))
    (catch Exception failure (class (or (ex-cause failure) failure)))))

(deftest each-function-calls-the-method-of-its-name
  (let [methods (for [method (.getDeclaredMethods Tensor)
                      :when (and (java.lang.reflect.Modifier/isPublic (.getModifiers method))
                                 (not (java.lang.reflect.Modifier/isStatic (.getModifiers method)))
                                 (= Tensor (.getReturnType method))
                                 (every? #{Tensor} (.getParameterTypes method))
                                 (not= "searchsortedRight" (.getName method)))]
                  method)]
    (is (< 90 (count methods)))
    (doseq [method methods
            data [[[[0.5 -1.5] [2.5 0.0]] [[2.0 0.5] [2.5 -3.0]]] [[1 0 3] [2 1 0]]]
            :let [[x & more] (map t/tensor (take (inc (.getParameterCount method)) (cycle data)))
                  f (ns-resolve 'tenon.core (symbol (kebab method)))]]
      (is (= (outcome #(.invoke method x (object-array more))) (outcome #(apply f x more)))
          (kebab method)))))

(deftest comparisons-mirror-a-number-on-the-left
  (are [op expected] (= expected (t/->vec (op 2 (t/tensor [1 2 3]))))
    t/equal [false true false]
    t/not-equal [true false true]
    t/less [false false true]
    t/less-equal [false true true]
    t/greater [true false false]
    t/greater-equal [true true false]))

(deftest creation
  (gives
   (t/zeros [1 2]) [[0.0 0.0]]
   (t/ones 2 {:dtype :int8}) [1 1]
   (t/empty []) 0.0
   (t/full [2] 7) [7 7]
   (t/full [1] 1/2) [0.5]
   (t/full [1] true) [true]
   (t/full-like [1 2] 9) [9 9]
   (t/full-like [1.0] 0.5) [0.5]
   (t/arange 3) [0 1 2]
   (t/arange 1 3 {:dtype :float32}) [1.0 2.0]
   (t/arange 0 1 1/2) [0.0 0.5]
   (t/linspace 0 1 3) [0.0 0.5 1.0]
   (t/linspace 0 1 2 {:endpoint false}) [0.0 0.5]
   (t/eye 2) [[1.0 0.0] [0.0 1.0]]
   (t/eye 1 {:columns 3 :offset 1 :dtype :int8}) [[0 1 0]]
   (t/meshgrid [[1 2] [3]]) [[[1 2]] [[3 3]]]
   (t/meshgrid [[1 2] [3]] {:indexing :ij}) [[[1] [2]] [[3] [3]]]
   (t/tril m {:offset -1}) [[0 0 0] [4 0 0]]
   (t/triu m {:offset 1}) [[0 2 3] [0 0 6]]
   (t/one-hot [1] 3 {:dtype :int8}) [[0 1 0]])
  (refuses
   (t/arange) #"arange: needs one to three numbers"
   (t/arange 1 "2") #"arange: needs a map"))

(deftest random-tensors-are-those-of-java
  (let [rng (t/rng 7)
        java (TensorRandom/seeded 7)
        shape (long-array [2 3])]
    (are [ours theirs] (t/array-equal? ours theirs)
      (t/uniform rng [2 3]) (.uniform java DType/FLOAT64 shape)
      (t/normal rng [2 3] {:dtype :float32 :device :cpu}) (.normal java DType/FLOAT32 shape)
      (t/integers rng [2 3] -5 50) (.integers java DType/INT64 shape -5 50)
      (t/permutation rng 9) (.permutation java 9))))

(deftest choosing-and-comparing
  (gives
   (t/where [true false] 1 [2 3]) [1 3]
   (t/clip [1 5 9] 2 8) [2 5 8]
   (t/clip [1.0 9.0] 1.5 8.5) [1.5 8.5]
   (t/clip [1 9] nil 8) [1 8]
   (t/clip [1 9] [2 2] nil) [2 9]
   (t/is-close [1.0 2.0] [1.05 2.5] {:atol 0.1}) [true false]
   (t/all-close? [100.0] [101.0]) false
   (t/all-close? [100.0] [101.0] {:rtol 0.1}) true
   (t/array-equal? m m) true
   (t/array-equal? [1] [[1]]) false))

(deftest shapes
  (gives
   (t/reshape m [3 -1]) [[1 2] [3 4] [5 6]]
   (t/permute-dims m [1 0]) [[1 4] [2 5] [3 6]]
   (t/shape (t/moveaxis (t/zeros [1 2 3]) 0 -1)) [2 3 1]
   (t/moveaxis m 0 -1) [[1 4] [2 5] [3 6]]
   (t/expand-dims m) [m]
   (t/shape (t/expand-dims m {:axis [1 -1]})) [2 1 3 1]
   (t/squeeze [[[1]]] {:axis 0}) [[1]]
   (t/flip m {:axis 1}) [[3 2 1] [6 5 4]]
   (t/broadcast-to 1 [2]) [1 1]
   (t/broadcast-arrays [1 2] 3) [[1 2] [3 3]]
   (t/broadcast-shapes [2 1] [3]) [2 3]
   (t/unstack m {:axis 1}) [[1 4] [2 5] [3 6]]
   (t/split m 2) [[[1 2 3]] [[4 5 6]]]
   (t/split m [1] {:axis 1}) [[[1] [4]] [[2 3] [5 6]]]
   (t/concat (map t/tensor m)) [1 2 3 4 5 6]
   (t/stack m {:axis 1}) [[1 4] [2 5] [3 6]]
   (t/tile [1 2] [2]) [1 2 1 2]
   (t/repeat [[1 2]] 2) [1 1 2 2]
   (t/repeat m [0 2] {:axis 0}) [[4 5 6] [4 5 6]]
   (t/roll m 1) [[6 1 2] [3 4 5]]
   (t/roll m [1 1] {:axis [0 1]}) [[6 4 5] [3 1 2]]
   (t/pad [1] 1) [0 1 0]
   (t/pad [[1.0]] [[1 0] [0 1]] {:value 0.5}) [[0.5 0.5] [1.0 0.5]]
   (map #(t/pad [1 2 3] [2 0] {:mode %}) [:edge :reflect :symmetric :wrap])
   [[1 1 1 2 3] [3 2 1 2 3] [2 1 1 2 3] [2 3 1 2 3]])
  (refuses
   (t/pad m [[1] [1 1 1]]) #"pad: needs \[before after\] pairs"
   (t/concat (t/tensor m)) #"concat: needs a sequence of tensors"))

(deftest slices-are-data
  (gives
   (t/get m 1) [4 5 6]
   (t/get m :all -1) [3 6]
   (t/get m 0 [1 3]) [2 3]
   (t/get m 0 [1 nil]) [2 3]
   (t/get m 0 [nil 1]) [1]
   (t/get m :... [nil nil -1]) [[3 2 1] [6 5 4]]
   (t/get m :new-axis 0) [[1 2 3]]
   (t/get m 0 (t/tensor [2 0])) [3 1]
   (t/get m (t/> m 4)) [5 6]
   (t/slice m 1 0 1) [[1] [4]]
   (t/set m 0 :all 1) [[1 0 3] [4 0 6]]
   (t/scatter-add [0 0] [1 2] (t/tensor [1 1])) [0 3]
   (t/take (float32 m) 5) 6.0
   (t/take m []) []
   (t/take m [2] {:axis 1}) [[3] [6]]
   (t/take-along-axis m [[0] [2]]) [[1] [6]]
   (t/nonzero [[0 1] [1 0]]) [[0 1] [1 0]])
  (refuses
   (t/get m 1.0) #"get: needs an integer, \[start stop\]"
   (t/get m [true false]) #"get: needs an integer, \[start stop\]"
   (t/get m nil) #"not nil"
   (t/get m 2) #"2"))

(deftest a-number-that-is-written-must-fit
  (let [x (t/tensor [1 2] {:dtype :int8})]
    (doseq [write [t/set t/scatter-add]
            number [##NaN ##Inf 300 300.0]]
      (is (thrown? IllegalArgumentException (write x number 0))))
    (is (= [7 2] (t/->vec (t/set x 7.0 0))))
    (is (= [0 2] (t/->vec (t/set x (t/tensor ##NaN) 0))))))

(deftest reductions-take-axes
  (doseq [op [t/sum t/prod t/mean t/max t/min t/argmax t/argmin t/all t/any t/count-nonzero
              t/log-sum-exp t/var t/std #(t/quantile %1 0.5 %2)]]
    (is (= [[] [3] [2 1]]
           (map #(t/shape (op m %)) [nil {:axis 0} {:axis [-1] :keep-dims true}]))))
  (about
   (t/var [1 3] {:correction 1}) 2
   (t/std [1 3] {:correction 1}) (Math/sqrt 2)
   (t/quantile [1 3] 1/4) 1.5)
  (gives
   (t/cumulative-sum [1 2] {:include-initial true}) [0 1 3]
   (t/cumulative-prod m {:axis 1}) [[1 2 6] [4 20 120]]
   (t/diff [1 4 9] {:n 2}) [2]
   (t/diff m {:axis 0}) [[3 3 3]])
  (refuses
   (t/sum m {:axes 0}) #"sum: has no option :axes; it has :axis :keep-dims"
   (t/sum m 0) #"sum: needs a map with any of :axis :keep-dims as its options, not 0"
   (t/sum m {:axis 4294967296}) #"sum: the option :axis needs an axis"
   (t/cumulative-sum m) #"needs the option :axis for the shape \[2 3\]"))

(deftest sorting-and-sets
  (gives
   (t/sort [[1 4] [3 2]] {:axis 0 :order :descending}) [[3 4] [1 2]]
   (t/argsort [2 3 1] {:order :descending}) [1 0 2]
   (t/top-k [2 3 1] 2) {:values [3 2] :indices [1 0]}
   (t/top-k m 1 {:axis 0 :order :ascending}) {:values [[1 2 3]] :indices [[0 0 0]]}
   (t/searchsorted [1 2 2] 2) 1
   (t/searchsorted [1 2 2] [2] {:side :right}) [3]
   (t/unique-all [5 3 5]) {:values [3 5] :indices [1 0] :inverse-indices [1 0 1] :counts [1 2]}
   (t/unique-counts [5 3 5]) {:values [3 5] :counts [1 2]}
   (t/unique-inverse [5 3 5]) {:values [3 5] :inverse-indices [1 0 1]}))

(deftest products
  (gives
   (t/tensordot m m) 91
   (t/tensordot [1 2] [3] {:axes 0}) [[3] [6]]
   (t/tensordot m [1 1] {:axes [[0] [0]]}) [5 7 9]
   (t/vecdot m m {:axis 0}) [17 29 45]
   (t/einsum "ij,j->i" m [1 0 1]) [4 10]))
