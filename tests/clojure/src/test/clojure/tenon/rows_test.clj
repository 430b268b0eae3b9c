(ns tenon.rows-test
  (:require [clojure.datafy :refer [datafy nav]]
            [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t]))

(deftest a-tensor-is-a-sequence-of-rows
  (let [x (t/tensor [[1 2] [3 4] [5 6]])]
    (gives
     (seq x) [[1 2] [3 4] [5 6]]
     (first x) [1 2]
     (map t/sum x) [3 7 11]
     (reduce t/+ x) [9 12]
     (into [] (take 2) x) [[1 2] [3 4]]
     (vec (last x)) [5 6]
     (t/with-scope (map t/sum (t/* x 2))) [6 14 22]
     (seq (t/zeros [0 2])) nil
     (first (t/broadcast-to 7 [1000000000000 1])) [7])
    (refuses (seq (t/sum x)) #"a tensor with no axes has no rows")))

(deftest a-tensor-is-still-one-item-among-others
  (let [x (t/tensor [[1.0 2.0]])]
    (is (= [x x] (flatten [x [x]])))
    (is (identical? x (:x (t/with-scope {:x x}))))
    (gives ((t/grad #(t/sum (reduce t/* (first (:x %))))) {:x x}) {:x [[2.0 1.0]]})))

(deftest datafy-describes-and-nav-gives-everything
  (is (= {:dtype :int64 :shape [1 2] :device :cpu :data [[1 2]]} (datafy (t/tensor [[1 2]]))))
  (let [{:keys [data] :as large} (datafy (t/arange 1000))]
    (is (= '[0 1 2 ... 997 998 999] data))
    (is (= (range 1000) (nav large :data data)))
    (is (= [1000] (nav large :shape [1000]))))
  (is (= {:closed true} (datafy (doto (t/tensor 1) t/close!)))))

(deftest booleans-for-conditions
  (is (= [true false false] (map t/any? [[[0 2]] (t/isnan [1.0]) []])))
  (is (= [true false true] (map t/all? [[[1 2]] [true false] []])))
  (gives
   (t/logical-and [1 1 1] [1 1 0] [1 0 1]) [true false false]
   (t/logical-or [0 0 0] [0 1 0] [0 0 1]) [false true true]))
