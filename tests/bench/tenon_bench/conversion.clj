;; usage: conversion.clj SECONDS
;; Tenon's side of conversion.py. Prints JSON: for each case, a call's seconds and a weighted sum.
(require '[clojure.string :as str] '[tenon.core :as t])

(def size 1000000)
(def seconds (parse-double (first *command-line-args*)))

(defn median-seconds [call]
  (loop [samples []]
    (if (< (reduce + samples) seconds)
      (let [start (System/nanoTime)
            result (call)
            taken (/ (- (System/nanoTime) start) 1e9)]
        (when (t/tensor? result) (t/close! result))
        (recur (conj samples taken)))
      (nth (sort samples) (quot (count samples) 2)))))

(defn measure [[label convert make-data]]
  (let [data (make-data)
        total (t/vecdot (t/flatten (convert data)) (t/remainder (t/arange size) 7))]
    (median-seconds #(convert data)) ; Warms up.
    (str (pr-str label) ": [" (median-seconds #(convert data)) ", " (t/item total) "]")))

(defn halves [] (mapv #(/ % 2.0) (range size)))
(defn rows [] (into [] (partition-all 4) (halves)))

(def cases
  [["from integers" t/tensor #(vec (range size))]
   ["from doubles" t/tensor halves]
   ["from rows of 4 doubles" t/tensor rows]
   ["from arrays of 4 doubles" t/tensor #(mapv double-array (rows))]
   ["to doubles" t/->vec #(t/tensor (halves))]
   ["to rows of 4 doubles" t/->vec #(t/tensor (rows))]])

(println (str "{" (str/join ", " (map measure cases)) "}"))
