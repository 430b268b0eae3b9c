(ns ^:no-doc tenon.internal.tree
  "Carries nested maps and vectors of tensors to Java and back."
  (:require [tenon.internal.args :as args]
            [tenon.internal.data :as data])
  (:import (dev.tenon Tensor)
           (java.util ArrayList LinkedHashMap List Map)))

(set! *warn-on-reflection* true)

(defn- numbers?
  "Returns whether `value` is data for one tensor, as a vector of numbers is."
  [value]
  (if (sequential? value)
    (and (seq value) (numbers? (first value)))
    (or (number? value) (boolean? value) (some-> value class .isArray))))

(defn- label
  "Names a key in messages, and in what an optimiser saves."
  [k]
  (cond (keyword? k) (subs (str k) 1)
        (string? k) k
        :else (pr-str k)))

(defn ->java
  "Returns the same nesting in Java's lists and maps, with text for keys, and numbers as tensors."
  [op value]
  (cond
    (or (nil? value) (instance? Tensor value)) value
    (numbers? value) (data/coerce op value)
    (map? value) (let [items (LinkedHashMap.)]
                   (doseq [[k item] value]
                     (when (.containsKey items (label k))
                       (args/refuse op "two keys of a map have the name " (label k)))
                     (.put items (label k) (->java op item)))
                   items)
    (sequential? value) (ArrayList. ^List (mapv #(->java op %) value))
    :else (args/expected op "tensors or numbers, in maps and vectors" value)))

(defn like
  "Undoes `->java`, given the `model` that went in. Records, sorted maps and metadata stay."
  [model value]
  (cond
    (instance? Map value) (reduce-kv #(assoc %1 %2 (like %3 (.get ^Map value (label %2))))
                                     model
                                     model)
    (instance? List value) (with-meta (mapv like model value) (meta model))
    :else value))
