(ns tenon.statistics-test
  (:require [clojure.test :refer [deftest]]
            [tenon.checks :refer [about gives refuses]]
            [tenon.core :as t]))

(def holed [[1.0 ##NaN 3.0] [4.0 6.0 ##NaN]])

(deftest missing-values-are-passed-over
  (about
   (t/nansum holed) 14
   (t/nanmean holed {:axis 0}) [2.5 6 3]
   (t/nanmax holed {:axis 1}) [3 6]
   (t/nanmin holed {:axis 1 :keep-dims true}) [[1] [4]]
   (t/nanvar holed {:axis 1 :correction 1}) [2 2]
   (t/nanstd holed {:axis 1}) [1 1]
   (t/nanquantile holed 1/2) 3.5
   (t/nanquantile holed [0 1] {:axis 1}) [[1 4] [3 6]]
   (t/quantile [1 2 3] [0.25 1]) [1.5 3]
   (t/nan-to-num [##NaN ##Inf ##-Inf] {:nan 1 :posinf 2 :neginf 3}) [1 2 3]
   (t/nan-to-num [7]) [7])
  (gives (t/->vec (t/nan-to-num [##NaN ##-Inf])) [0.0 (- Double/MAX_VALUE)]))

(deftest counting
  (about
   (t/bincount [2 0 2]) [1 0 2]
   (t/bincount [1 1] {:weights [0.5 0.25] :min-length 3}) [0 0.75 0]
   (:counts (t/histogram [0 1 4] {:bins 2})) [2 1]
   (:edges (t/histogram [0 1 4] {:bins 2})) [0 2 4]
   (:counts (t/histogram holed {:bins 2 :range [0 4]})) [1 2]
   (:counts (t/histogram holed {:bins [0 2 9]})) [1 3]
   (:counts (t/histogram (range 10))) (vec (repeat 10 1)))
  (refuses (t/histogram holed) #"give a range"
           (t/histogram holed {:range [1]}) #"two numbers"
           (t/bincount [1 -1]) #"must not be negative"))

(deftest correlations-and-lines
  (about
   (t/cov [[1 2 3] [3 2 1]]) [[1 -1] [-1 1]]
   (t/cov [1 3] {:correction 0}) 1
   (t/cov [[1 5] [3 9]] {:axis 0}) [[2 4] [4 8]]
   (t/corrcoef [[1 9] [3 5]] {:axis 0}) [[1 -1] [-1 1]]
   (t/corrcoef [[1 2 3] [9 5 1]]) [[1 -1] [-1 1]]
   (t/interp [-1 0.5 9] [0 1] [2 4]) [2 3 4]
   (t/interp [-1 0.5 9] [0 1] [2 4] {:outside [0 7]}) [0 3 7])
  (refuses (t/interp 1 [1 0] [2 4]) #"ascending"))

(deftest everyday-moves
  (about
   (t/round [1.234 1250.0] {:decimals 1}) [1.2 1250]
   (t/round [1250 1350] {:decimals -2}) [1200 1400]
   (t/diag [1 2]) [[1 0] [0 2]]
   (t/diag [[1 2] [3 4]] {:offset 1}) [2]
   (t/transpose [[1 2]]) [[1] [2]]
   (peek (t/split-by-size [1 2 3 4 5] 2)) [5]
   (first (t/split-by-size [[1 2 3]] 2 {:axis 1})) [[1 2]]))
