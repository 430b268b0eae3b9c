(ns example.solve
  (:require [tenon.core :as t]
            [tenon.linalg :as linalg])
  (:gen-class))

(set! *warn-on-reflection* true)

(defn -main
  "Solves 2x = 4 and 4y = 2."
  []
  (println (t/with-scope (t/->vec (linalg/solve [[2.0 0.0] [0.0 4.0]] [4.0 2.0])))))
