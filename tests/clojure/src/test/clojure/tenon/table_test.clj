(ns tenon.table-test
  (:require [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t]
            [tenon.table :as table])
  (:import (java.util HashMap)))

(def rows [{:name "a" :age 30 :pay 4.5} {:name "b" :age 41 :pay nil} {:name "c" :age 52}])

(deftest rows-and-columns-go-in
  (gives
   (table/->tensor rows [:age]) [[30] [41] [52]]
   (table/->tensor rows [:pay :age] {:missing -1}) [[4.5 30.0] [-1.0 41.0] [-1.0 52.0]]
   (table/->tensor [(HashMap. {"a" 1})] ["a"]) [[1]]
   (table/->tensor {:a (range 2) :b (int-array [2 3]) :c (t/tensor [4 5])} [:c :a :b])
   [[4 0 2] [5 1 3]]
   (t/shape (table/->tensor [] [:a :b])) [0 2]
   (t/dtype (table/->tensor rows [:age] {:dtype :float32 :device :cpu})) :float32
   (t/isnan (t/tensor [[1 nil] [nil 2]] {:missing ##NaN})) [[false true] [true false]]))

(deftest tables-come-out-for-a-notebook
  (let [x (table/->tensor rows [:age :pay] {:missing ##NaN})
        labels (map #(str "c" %) (range 20))]
    (gives
     (table/->maps x [:age :pay] {:missing ##NaN})
     [{:age 30.0 :pay 4.5} {:age 41.0 :pay nil} {:age 52.0 :pay nil}]
     (table/->columns [[1 -1] [3 4]] [:a :b] {:missing -1}) {:a [1 3] :b [nil 4]}
     (table/->maps (t/zeros [0 1]) [:a]) [])
    (is (Double/isNaN (get-in (table/->columns x [:age :pay]) [:pay 1])))
    (is (= labels
           (keys (table/->columns (t/ones [1 20]) labels))
           (keys (first (table/->maps (t/ones [1 20]) labels)))))
    (doseq [convert [table/->maps table/->columns]]
      (is (= :kind/table (:kindly/kind (meta (convert x [:age :pay]))))))))

(deftest a-bad-cell-is-named
  (refuses
   (table/->tensor rows [:age :pay]) #"^->tensor: the column :pay has no value in row 1; for NaN"
   (table/->tensor rows [:name]) #"the column :name needs a number in row 0, not \"a\""
   (table/->tensor rows [:Age] {:missing 0}) #"has no column :Age; it has \(:name :age :pay\)"
   (table/->tensor {:a [1]} [:b]) #"has no column :b"
   (table/->tensor {:a [1] :b [1 2]} [:a :b]) #"the column :b has 2 rows, but the first has 1"
   (table/->tensor {:a 1} [:a]) #"needs a sequence or a vector as the column :a, not 1"
   (table/->tensor {:a [300]} [:a] {:dtype :int8}) #"the column :a: 300 is out of the range"
   (table/->tensor [{:a 1} [2]] [:a]) #"needs a map as row 1, not \[2\]"
   (table/->tensor rows {:missing 0}) #"needs a sequence of distinct keys"
   (table/->tensor rows [:pay] {:missing :nan}) #"the option :missing needs a number, not :nan"
   (table/->maps [[1 2]] [:a :a]) #"distinct keys"
   (table/->maps [1 2] [:a :b]) #"needs a matrix with 2 columns, not the shape \[2\]"))
