(ns tenon.print-test
  (:require [clojure.edn :as edn]
            [clojure.pprint :refer [pprint]]
            [clojure.string :as str]
            [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t]))

(defn- pretty [value]
  (str/split-lines (with-out-str (pprint value))))

(deftest small-tensors-print-whole
  (gives
   (pr-str (t/tensor [[0.1 2]] {:dtype :float32}))
   "#tenon/tensor {:dtype :float32, :shape [1 2], :data [[0.1 2.0]]}"
   (pr-str {:x (t/tensor true)}) "{:x #tenon/tensor {:dtype :bool, :shape [], :data true}}"
   (pretty (t/tensor [1 2])) ["#tenon/tensor {:dtype :int64, :shape [2], :data [1 2]}"]
   (pretty (t/reshape (t/arange 1000 1028) [2 14]))
   ["#tenon/tensor"
    "{:dtype :int64, :shape [2 14],"
    " :data [[1000 1001 1002 1003 1004 1005 1006 1007 1008 1009 1010 1011"
    "         1012 1013]"
    "        [1014 1015 1016 1017 1018 1019 1020 1021 1022 1023 1024 1025"
    "         1026 1027]]}"]))

(deftest what-prints-whole-reads-back
  (doseq [x [(t/tensor [0.1 ##Inf -0.0 3.4e38] {:dtype :float32})
             (t/tensor [[0.1]] {:dtype :bfloat16})
             (t/tensor [18446744073709551615N])
             (t/zeros [2 0 3])
             (t/tensor 1e-300)]
          back [(read-string (pr-str x))
                (edn/read-string {:readers {'tenon/tensor t/tensor}} (str/join " " (pretty x)))]]
    (is (= (t/dtype x) (t/dtype back)))
    (is (t/array-equal? x back))))

(deftest a-literal-compiles
  (let [code (str "(fn [] #tenon/tensor " (vec (range 300)) ")")]
    (gives ((eval (read-string code))) (range 300))))

(deftest large-tensors-print-their-edges
  (gives (pr-str (t/arange 1000))
         "#tenon/tensor {:dtype :int64, :shape [1000], :data [0 1 2 ... 997 998 999]}")
  (doseq [shape [[1000000 1000000] [100 100 100 100] (repeat 30 2) [1000000000 0]]
          :let [x (t/broadcast-to 0.123456789 shape)]]
    (is (< (count (pr-str x)) 5000))
    (is (< (count (pretty x)) 300)))
  (refuses (read-string (pr-str (t/arange 1000))) #"cut short when it was printed"))

(deftest a-closed-tensor-prints
  (let [x (doto (t/tensor 1) t/close!)]
    (gives
     (pr-str [x]) "[#tenon/tensor {:closed true}]"
     (pretty x) ["#tenon/tensor {:closed true}"])))
