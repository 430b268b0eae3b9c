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

(deftest settings-change-every-way-of-printing
  (let [x (t/tensor [0.12345 1.23456e-9 ##NaN] {:dtype :float32})
        board (t/eye 40 {:dtype :int8})]
    (try
      (t/set-print-options! {:precision 2 :threshold ##Inf})
      (gives
       (pr-str x) "#tenon/tensor {:dtype :float32, :shape [3], :data [0.12 1.23E-9 ##NaN]}"
       (str (t/tensor [0.12345])) "tensor([0.12], dtype=float64)"
       (t/->str [0.12345] {:precision 3}) "tensor([0.123], dtype=float64)"
       (t/item (read-string (binding [*print-dup* true] (pr-str x))) 0) (t/item x 0))
      (is (t/array-equal? board (read-string (pr-str board))))
      (is (not-any? #(str/includes? % "...") (cons (str board) (pretty board))))
      (t/set-print-options! {:width 40})
      (let [text (pr-str (t/arange 200))]
        (is (every? #(<= (count %) 40) (str/split-lines text)))
        (gives (read-string text) (range 200)))
      (t/set-print-options! {:threshold 5})
      (is (str/includes? (pr-str (t/arange 7)) "[0 1 2 ... 4 5 6]"))
      (refuses (t/set-print-options! {:width 0}) #"the option :width must be at least 1, not 0")
      (finally (t/set-print-options! nil)))
    (is (str/includes? (str board) "..."))
    (refuses (read-string (pr-str board)) #"tenon.io, or print it whole .*\*print-dup\*")))

(deftest a-source-of-random-tensors-prints-its-seed
  (gives (pr-str (t/rng 1)) "#<TensorRandom(seed=1, cpu)>"))
