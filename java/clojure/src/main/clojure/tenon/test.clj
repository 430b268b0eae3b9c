(ns tenon.test
  "Compares tensors in tests. `=` compares them by identity, and what `tenon.core/equal` gives is a
  tensor, which always counts as true.

      (is (nil? (difference [[1.0 2.0]] (t/tensor [[1.0 2.5]]))))
      ;; fails, and shows {:at [0 1], :expected 2.0, :actual 2.5, :differing 1, :of 2}"
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core :as t]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]]
            [tenon.internal.tree :as tree]))

(set! *warn-on-reflection* true)

(def ^:private op "difference")

(defn- exact? [x]
  (or (t/isdtype? x :integral) (t/isdtype? x :bool)))

(defn- agreeing
  "Integers get no tolerance by default, which would let 1000001 pass for 1000000."
  [expected actual {:keys [equal-nan] :or {equal-nan true} :as opts}]
  (let [tolerances (select-keys opts [:rtol :atol])]
    (cond-> (if (and (empty? tolerances) (exact? expected) (exact? actual))
              (t/equal actual expected)
              (t/is-close actual expected tolerances))
      equal-nan (t/logical-or (t/logical-and (t/isnan expected) (t/isnan actual))))))

(defn- of-tensors [expected actual opts]
  (let [[expected actual] (mapv #(data/coerce op %) [expected actual])
        shape (t/shape expected)]
    (cond
      (not= shape (t/shape actual)) {:expected-shape shape :actual-shape (t/shape actual)}

      (and (:check-dtype opts) (not= (t/dtype expected) (t/dtype actual)))
      {:expected-dtype (t/dtype expected) :actual-dtype (t/dtype actual)}

      :else (t/with-scope
              (let [wrong (t/logical-not (agreeing (t/to expected :cpu) (t/to actual :cpu) opts))]
                (when (t/any? wrong)
                  (let [at (data/position shape (t/item (t/argmax wrong)))]
                    {:at at
                     :expected (apply t/item expected at)
                     :actual (apply t/item actual at)
                     :differing (t/item (t/count-nonzero wrong))
                     :of (t/size wrong)})))))))

(defn- numeric? [value]
  (or (t/tensor? value) (data/scalar? value) (data/row? value) (some-> value class .isArray)))

(defn- within [path expected actual opts]
  (let [here #(when % (if (seq path) (merge {:path path} %) %))
        parts? #(or (tree/branch? %) (and (sequential? %) (tree/tensors? %)))]
    (cond
      (every? #(and (map? %) (tree/branch? %)) [expected actual])
      (if (= (set (keys expected)) (set (keys actual)))
        (some (fn [[k item]] (within (conj path k) item (get actual k) opts)) expected)
        (here {:expected-keys (vec (keys expected)) :actual-keys (vec (keys actual))}))

      (and (sequential? expected) (sequential? actual) (some parts? [expected actual]))
      (if (= (count expected) (count actual))
        (some identity (map #(within (conj path %1) %2 %3 opts) (range) expected actual))
        (here {:expected-count (count expected) :actual-count (count actual)}))

      (every? #(and (numeric? %) (not (tree/branch? %))) [expected actual])
      (here (of-tensors expected actual opts))

      (not= expected actual) (here {:expected expected :actual actual}))))

(defn difference
  "Returns nil if two tensors agree, and else a map that names the first difference: the position
  it is :at, the :expected and the :actual element, and how many are :differing, :of how many.

  Shapes must be the same, and don't broadcast. Devices may differ. Nested maps and vectors are
  compared part by part, and the map then has the :path to the part. Options:

  * :rtol, :atol  as for `tenon.core/is-close`. Without them, integers must be equal.
  * :equal-nan    whether NaN agrees with NaN (true)
  * :check-dtype  whether the dtypes must be the same (false)"
  ([expected actual] (difference expected actual nil))
  ([expected actual opts]
   (args/options op opts [:rtol :atol :equal-nan :check-dtype])
   (run! #(some->> (get opts %) (args/real op)) [:rtol :atol])
   (within [] expected actual opts)))
