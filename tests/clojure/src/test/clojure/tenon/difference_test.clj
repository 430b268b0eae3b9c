(ns tenon.difference-test
  (:require [clojure.test :refer [are deftest]]
            [tenon.checks :refer [refuses]]
            [tenon.core :as t]
            [tenon.test :refer [difference]]))

(deftest what-agrees-has-no-difference
  (are [expected actual opts] (nil? (difference expected actual opts))
    [0.1 ##NaN ##Inf] (t/tensor [0.1 ##NaN ##Inf] {:dtype :float32}) nil
    [] (t/zeros [0]) nil
    [true] (t/tensor [true]) {:check-dtype true}
    [100] [101] {:atol 1}
    {:re 1 :im 2} (t/complex 1.0 2.0) nil
    {:name "a" :layers [{:w [1 2]}]} {:name "a" :layers [{:w (t/tensor [1 2])}]} nil))

(deftest the-first-difference-is-named
  (are [expected actual opts found] (= found (difference expected actual opts))
    (t/zeros [40 25]) (-> (t/zeros [40 25]) (t/set 0.5 21 3) (t/set 2 30 0)) nil
    {:at [21 3] :expected 0.0 :actual 0.5 :differing 2 :of 1000}
    1000000 1000001 nil {:at [] :expected 1000000 :actual 1000001 :differing 1 :of 1}
    (t/ones [3 1]) (t/ones [3]) nil {:expected-shape [3 1] :actual-shape [3]}
    [1] [1.0] {:check-dtype true} {:expected-dtype :int64 :actual-dtype :float64}
    {:a [{:w 1} {:w [2]}]} {:a [{:w 1} {:w (t/tensor [3])}]} nil
    {:path [:a 1 :w] :at [0] :expected 2 :actual 3 :differing 1 :of 1}
    {:w 1} {"w" 1} nil {:expected-keys [:w] :actual-keys ["w"]}
    [(t/tensor 1)] [] nil {:expected-count 1 :actual-count 0}
    {:b 1} {:b nil} nil {:path [:b] :expected 1 :actual nil})
  (are [actual opts] (= [0] (:at (difference [##NaN] actual opts)))
    [##NaN] {:equal-nan false}
    [1.0] nil)
  (refuses (difference 1 1 {:atol "1"}) #"difference: the option :atol needs a number"))
