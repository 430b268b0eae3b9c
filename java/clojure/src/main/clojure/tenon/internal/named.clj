(ns ^:no-doc tenon.internal.named
  "Turns nested maps and vectors into the flat names of a file, such as layers.0.weight, and back."
  (:require [clojure.string :as str]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.tree :as tree])
  (:import (clojure.lang PersistentArrayMap)
           (java.util LinkedHashMap Map)))

(set! *warn-on-reflection* true)

(defn entry-name
  "Returns a key as text."
  ^String [op label]
  (if (keyword? label)
    (str (symbol label))
    (args/instance op String "a string or a keyword as a name" label)))

(defn by-name
  "Returns a map for Java of pairs of a key and a value, with `f` applied to each name and value."
  ^Map [op entries f]
  (let [named (LinkedHashMap.)]
    (doseq [[label value] entries
            :let [label (entry-name op label)]]
      (when (.put named label (f label value))
        (args/refuse op "two entries have the name " label)))
    named))

(defn- one-tensor?
  "Returns whether `tenon.core/tensor` would stack these items."
  [op items]
  (try
    (.close (data/tensor op items nil))
    true
    (catch IllegalArgumentException _ false)))

(defn- leaves
  "Returns pairs of a name and what is to be one tensor. `stack?` keeps a vector of tensors whole."
  [op label value stack?]
  (let [below (fn [k item]
                (leaves op (str label "." (if (integer? k) k (entry-name op k))) item false))]
    (cond
      (nil? value) []
      (and (instance? Map value) (not (data/complex? value)))
      (mapcat #(below (key %) (val %)) value)
      (or (tree/branch? value)
          (and (sequential? value) (tree/tensors? value) (not (and stack? (one-tensor? op value)))))
      (mapcat below (range) value)
      :else [[label value]])))

(defn flattened
  "Returns the tensors in a nested map, or in a vector of maps, by name."
  ^Map [op tensors nested?]
  (let [entries (if (and (sequential? tensors) (tree/branch? tensors))
                  (map vector (map str (range)) tensors)
                  (args/instance op Map "a map" tensors))]
    (by-name op
             (mapcat (fn [[k value]] (leaves op (entry-name op k) value (not nested?))) entries)
             #(data/coerce (str op ": the entry " %1) %2))))

(defn in-order
  "Returns a persistent map that keeps the order of the pairs, with `key-fn` of each key."
  [op entries key-fn]
  (let [labels (mapv #(key-fn (nth % 0)) entries)]
    (doseq [[label times] (frequencies labels) :when (> times 1)]
      (args/refuse op "the option :key-fn gives two entries the key " (args/describe label)))
    (PersistentArrayMap. (object-array (interleave labels (map #(nth % 1) entries))))))

(defn- position [part]
  (when (re-matches #"0|[1-9]\d{0,8}" part)
    (Long/parseLong part)))

(defn- branch
  "Nests pairs of the parts of a name and a tensor, whose first `depth` parts are the same."
  [op entries depth key-fn]
  (let [[[parts leaf] :as ended] (filter #(= depth (count (first %))) entries)
        part-of #(nth (first %) depth)]
    (cond
      (empty? ended)
      (let [groups (group-by part-of entries)
            labels (distinct (map part-of entries))
            below #(branch op (groups %) (inc depth) key-fn)]
        (cond
          (or (empty? labels) (not-every? position labels))
          (in-order op (map (juxt identity below) labels) key-fn)
          (every? #(< (position %) (count labels)) labels)
          (mapv (comp below str) (range (count labels)))
          :else (in-order op (map (juxt identity below) labels) position)))

      (next entries)
      (args/refuse op (str/join "." parts) " is both a tensor and the start of another name; "
                   "read the file with {:nested false}")

      :else leaf)))

(defn nested
  "Undoes `flattened`."
  [op entries key-fn]
  (branch op (mapv (fn [[label x]] [(str/split label #"\." -1) x]) entries) 0 key-fn))
