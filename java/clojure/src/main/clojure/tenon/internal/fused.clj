(ns ^:no-doc tenon.internal.fused
  "Fuses a function whose arguments and result are tensors within any of Clojure's data."
  (:require [clojure.walk :as walk]
            [tenon.internal.args :as args])
  (:import (dev.tenon Fused Tensor)
           (java.util ArrayList LinkedHashMap List)
           (java.util.function Function)))

(set! *warn-on-reflection* true)

(def ^:private most-traces 64)

;; Stands for the tensor at this place of a flat list.
(defrecord Hole [place])

(defn- take-apart
  "Returns `value` with a hole for each tensor, and a list of those."
  [value]
  (let [tensors (ArrayList.)
        hole (fn [x] (.add tensors x) (->Hole (dec (.size tensors))))]
    [(walk/postwalk #(if (instance? Tensor %) (hole %) %) value) tensors]))

(defn- put-together [skeleton ^List tensors]
  (walk/postwalk #(if (instance? Hole %) (.get tensors (int (:place %))) %) skeleton))

(defn- form [^Tensor x]
  [(.dtype x) (.device x) (vec (.shape x))])

(defn- fused-for
  "Returns a function of flat tensors, for arguments of one skeleton and one set of forms."
  [f arguments]
  (let [traced (atom nil)
        ;; The function itself may run again, and give a result of another skeleton.
        called (ThreadLocal.)
        fused (Fused/of (reify Function
                          (apply [_ inputs]
                            (let [[skeleton outputs] (take-apart
                                                      (apply f (put-together arguments inputs)))]
                              (compare-and-set! traced nil [skeleton])
                              (.set called [skeleton])
                              outputs))))]
    (fn [^List inputs]
      (try
        (.remove called)
        (let [outputs (.apply fused (into-array Tensor inputs))]
          (put-together (first (or (.get called) @traced)) outputs))
        (finally (.remove called))))))

(defn- refuse-arrays
  "An array is equal only to itself, so its trace would outlast a change of its elements."
  [arguments]
  (walk/postwalk #(if (some-> % class .isArray)
                    (args/expected "fuse" "a tensor or a vector in place of a Java array" %)
                    %)
                 arguments))

(defn fuse
  "See `tenon.core/fuse`."
  [f]
  (let [recent (LinkedHashMap. 16 0.75 true)
        lookup (fn [signature arguments]
                 (locking recent
                   (when-not (.containsKey recent signature)
                     (.put recent signature (fused-for f (refuse-arrays arguments)))
                     (when (> (.size recent) most-traces)
                       (.remove recent (first (.keySet recent)))))
                   (.get recent signature)))]
    (fn [& args]
      (let [[arguments inputs] (take-apart (vec args))]
        ((lookup [arguments (mapv form inputs)] arguments) inputs)))))
