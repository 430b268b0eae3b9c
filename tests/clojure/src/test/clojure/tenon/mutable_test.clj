(ns tenon.mutable-test
  (:require [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t]))

(deftest changes-leave-snapshots-alone
  (let [m (t/with-scope (t/mutable [[1 2] [3 4]]))
        before (t/snapshot m)]
    (is (every? #(identical? m %) [(t/assign! m 9 0 0)
                                   (t/assign! m 8.5 0 1)
                                   (t/append! m [5 6])
                                   (t/append! m [[0] [0] [7]] {:axis 1})
                                   (t/scatter-add! m 10 (t/tensor [1 1]) 0)
                                   (t/assign! m [-1 -2] 2 [0 2])
                                   (t/truncate! m 3)]))
    (gives before [[1 2] [3 4]]
           (t/snapshot m) [[9 8 0] [23 4 0] [-1 -2 7]]
           (t/snapshot (t/truncate! m 1 {:axis 1})) [[9] [23] [-1]])))

(deftest a-mutable-is-read-as-a-tensor-is
  (let [m (t/mutable [[1.5 2.5]])]
    (gives (t/shape m) [1 2]
           (t/dtype m) :float64
           (t/device m) :cpu
           (t/get m 0) [1.5 2.5]
           (t/item m 0 1) 2.5
           (t/item (t/mutable [7]) 0) 7
           (t/item (t/mutable true)) true)
    (refuses (t/append! (t/zeros [1]) 1) #"append!: needs a mutable tensor"
             (t/assign! (t/mutable (t/zeros [2] {:dtype :int8})) 200 :all) #"out of range for int8"
             (t/sum m) #"take a snapshot")))
