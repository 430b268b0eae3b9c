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
    (and (seq value) (every? numbers? value))
    (or (number? value)
        (boolean? value)
        (and (some-> value class .isArray) (not (instance? Tensor (first value)))))))

(defn- label
  "Names a key in messages, and in what an optimiser saves."
  [k]
  (cond (keyword? k) (subs (str k) 1)
        (string? k) k
        :else (pr-str k)))

(defn- labelled
  "Returns a map for Java, with what `f` gives for each key and item."
  [op m f]
  (let [items (LinkedHashMap.)]
    (doseq [[k item] m]
      (when (.containsKey items (label k))
        (args/refuse op "two keys of a map have the name " (label k)))
      (.put items (label k) (f k item)))
    items))

(defn ->java
  "Returns the same nesting in Java's lists and maps, with text for keys, and numbers as tensors."
  [op value]
  (cond
    (or (nil? value) (instance? Tensor value)) value
    (numbers? value) (data/coerce op value)
    (map? value) (labelled op value #(->java op %2))
    (sequential? value) (ArrayList. ^List (mapv #(->java op %) value))
    :else (args/expected op "tensors or numbers, in maps and vectors" value)))

(defn tensors?
  "Returns whether `value` is a tensor, or has one within its maps and sequences."
  [value]
  (cond (map? value) (some tensors? (vals value))
        (sequential? value) (some tensors? value)
        :else (instance? Tensor value)))

(defn branch?
  "Returns whether `value` is a map, or holds one, so that it can't be data for one tensor."
  [value]
  (if (sequential? value)
    (boolean (some branch? value))
    (and (map? value) (not (data/complex? value)))))

(defn map-tensors
  "Returns `value` with `f` of each tensor in its maps and sequences, and the rest as it is."
  [f value]
  (cond
    (instance? Tensor value) (f value)
    (not (tensors? value)) value
    (map? value) (reduce-kv #(assoc %1 %2 (map-tensors f %3)) value value)
    :else (with-meta (mapv #(map-tensors f %) value) (meta value))))

(defn at-tensors
  "As `->java`, for the parts of `value` that lie where `model` has tensors. The rest is nil."
  [op model value]
  (cond
    (or (nil? value) (not (tensors? model))) nil
    (instance? Tensor model) (data/coerce op value)
    (map? model) (if (and (map? value)
                          (every? #(or (contains? value (key %)) (not (tensors? (val %)))) model))
                   (labelled op model #(at-tensors op %2 (get value %1)))
                   (args/expected op (str "a map with the keys " (vec (keys model))) value))
    (and (sequential? value) (= (count model) (count value)))
    (ArrayList. ^List (mapv #(at-tensors op %1 %2) model value))
    :else (args/expected op (str "a vector of " (count model)) value)))

(defn like
  "Undoes `->java` or `at-tensors`, given the `model` that went in. Records, sorted maps and
  metadata stay, and so does what was left out."
  [model value]
  (cond
    (instance? Map value) (reduce-kv #(assoc %1 %2 (like %3 (.get ^Map value (label %2))))
                                     model
                                     model)
    (instance? List value) (with-meta (mapv like model value) (meta model))
    (nil? value) model
    :else value))
