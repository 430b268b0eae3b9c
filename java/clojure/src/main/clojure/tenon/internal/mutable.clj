(ns ^:no-doc tenon.internal.mutable
  "Brings numbers and data to a `MutableTensor`, and its elements back."
  (:require [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.ops :as ops])
  (:import (dev.tenon MutableTensor Tensor)))

(set! *warn-on-reflection* true)

(defn mutable?
  "Returns whether `value` is a mutable tensor."
  [value]
  (instance? MutableTensor value))

(defn checked
  "Returns `value`, which must be a mutable tensor."
  ^MutableTensor [op value]
  (args/instance op MutableTensor "a mutable tensor, from mutable" value))

(defmacro of-either
  "Calls a method that both kinds of tensor have. `x` is a symbol."
  [op x method & more]
  `(if (mutable? ~x)
     (. (checked ~op ~x) ~method ~@more)
     (. (data/coerce ~op ~x) ~method ~@more)))

(defn with-values
  "Calls `f` with `values` as an update of a tensor would take them."
  [op ^MutableTensor m values f]
  (if (instance? Tensor values)
    (f values)
    (with-open [model (Tensor/empty (.device m) (.dtype m) (long-array 1))]
      (ops/with-values op model values f))))

(defn assign
  "Sets what the indices select. One element takes no tensor."
  [^MutableTensor m values indices]
  (let [op "assign!"
        element? (and (every? int? indices) (= (count indices) (alength (.shape m))))]
    (cond
      (and element? (int? values)) (.setLong m (long-array indices) (long values))
      (and element? (float? values)) (.setDouble m (long-array indices) (double values))
      :else (with-values op m values #(.set m % (args/indices op indices))))))

(defn item
  "Returns the element at a position, as `tenon.core/item` does."
  [^MutableTensor m position]
  (let [dtype (.dtype m)
        index (args/sizes "item" (or position []))]
    (cond
      (.isFloating dtype) (.getDouble m index)
      (.isComplex dtype) (data/complex-item (.get m (args/indices "item" (vec index))))
      (.isIntegral dtype) (data/whole-number dtype (.getLong m index))
      :else (not (zero? (.getLong m index))))))
