(ns tenon.fuse-test
  (:require [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t]))

(deftest data-keeps-its-nesting-and-each-form-is-traced-once
  (let [calls (atom 0)
        f (t/fuse (fn [{:keys [w b]} x factor]
                    (swap! calls inc)
                    {:y (t/* (t/+ (t/* w x) b) factor) :size (t/size x)}))
        parameters {:w (t/tensor 2.0) :b (t/tensor 1.0)}]
    (gives
     (f parameters (t/tensor [1.0 2.0]) 1) {:y [3.0 5.0] :size 2}
     (t/with-scope (f parameters (t/tensor [3.0]) 1)) {:y [7.0] :size 1}
     (f parameters (t/tensor [0.0 4.0]) 1) {:y [1.0 9.0] :size 2})
    (is (= 2 @calls))
    (gives (f parameters (t/tensor [3.0]) 10) {:y [70.0] :size 1})))

(deftest it-works-within-grad-and-around-it
  (let [cube #(t/sum (t/* % % %))]
    (gives
     ((t/grad (t/fuse cube)) (t/tensor [1.0 2.0])) [3.0 12.0]
     ((t/fuse (t/grad cube)) (t/tensor [1.0 2.0])) [3.0 12.0])))

(deftest a-traced-value-cannot-be-read
  (refuses
   ((t/fuse #(t/* % (t/item %))) (t/tensor 1.0)) #"a fused function can't read"
   ((t/fuse t/+) (t/tensor 1.0) (double-array 1)) #"in place of a Java array"
   (t/fuse 3) #"fuse: needs a function, not 3"))
