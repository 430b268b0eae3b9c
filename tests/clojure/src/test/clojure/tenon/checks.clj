(ns tenon.checks
  "Assertions that the tests share."
  (:require [clojure.test :refer [is]]
            [clojure.walk :as walk]
            [tenon.core :as t]))

(defn plain
  "Returns `value` with each tensor as nested vectors."
  [value]
  (walk/postwalk #(if (t/tensor? %) (t/->vec %) %) value))

(defmacro gives
  "Takes pairs of a form and the `plain` value that it must have."
  [& pairs]
  `(do ~@(for [[form expected] (partition 2 pairs)]
           `(is (~'= ~expected (plain ~form)) ~(pr-str form)))))

(defn near? [expected actual]
  (and (= (t/shape expected) (t/shape actual)) (t/all-close? actual expected {:atol 1e-6})))

(defmacro about
  "Takes pairs of a form and the numbers to which it must be close."
  [& pairs]
  `(do ~@(for [[form expected] (partition 2 pairs)]
           `(is (near? ~expected ~form) ~(pr-str form)))))

(defmacro refuses
  "Takes pairs of a form and a pattern for the message of its IllegalArgumentException."
  [& pairs]
  `(do ~@(for [[form pattern] (partition 2 pairs)]
           `(is (~'thrown-with-msg? IllegalArgumentException ~pattern ~form)))))
