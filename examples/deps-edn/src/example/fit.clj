(ns example.fit
  (:require [tenon.core :as t]))

(set! *warn-on-reflection* true)

(defn -main
  "Fits y = wx + b by gradient descent."
  []
  (let [x (t/linspace -1 1 100)
        y (t/+ (t/* 3 x) 2)
        fit (t/loop [w (t/tensor 0.0), b (t/tensor 0.0), step 0]
              (if (< step 200)
                (let [error (t/- (t/+ (t/* w x) b) y)]
                  (recur (t/- w (t/mean (t/* error x))) (t/- b (t/mean error)) (inc step)))
                [w b]))]
    (println (mapv #(Math/round (double (t/item %))) fit))))
