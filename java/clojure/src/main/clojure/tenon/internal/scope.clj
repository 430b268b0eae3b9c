(ns ^:no-doc tenon.internal.scope
  "Finds the tensors in a value, so that a scope can spare them."
  (:require [tenon.internal.args :as args])
  (:import (clojure.lang Atom Cycle Delay IDeref Iterate LongRange Range Reduced Volatile)
           (dev.tenon Scope Tensor)
           (java.util ArrayDeque ArrayList Collection IdentityHashMap Map Map$Entry Optional)))

(set! *warn-on-reflection* true)

(def ^:private object-array-class (class (object-array 0)))

(defn- members
  "Returns what `value` holds. Only holders that can't block or change their minds are opened."
  [op value]
  (condp instance? value
    LongRange nil
    Range nil
    Iterate (args/refuse op "can't realise an endless sequence to find its tensors")
    Cycle (args/refuse op "can't realise an endless sequence to find its tensors")
    Collection value
    Map (.entrySet ^Map value)
    Map$Entry [(key value) (val value)]
    object-array-class value
    Optional [(.orElse ^Optional value nil)]
    IDeref (when (some #(instance? % value) [Atom Delay Reduced Volatile]) [@value])
    nil))

(defn- search
  "Adds the tensors in `value` to `found`, realising what is lazy. Returns how many items it met."
  [op value ^Collection found]
  (let [pending (ArrayDeque.)
        seen (IdentityHashMap.)
        meet (fn [met item]
               (cond
                 (instance? Tensor item) (.add found item)
                 (or (nil? item) (number? item) (keyword? item) (string? item)) nil
                 (nil? (.put seen item true)) (.push pending item))
               (inc met))]
    (loop [met (meet 0 value)]
      (if-some [holder (.poll pending)]
        (recur (reduce meet (meet met (meta holder)) (members op holder)))
        met))))

(defn tensors-in
  "Returns the tensors in `value`, however nested."
  [op value]
  (let [found (ArrayList.)]
    (search op value found)
    found))

(defn keep-all
  "Moves the tensors in `value` to the scope around `scope`, and returns `value`."
  [op ^Scope scope value]
  (run! #(.keep scope %) (tensors-in op value))
  value)

(def ^:private items-per-step
  "How much searching each step of a loop pays for. A larger state is searched less often, or a
  loop that collects its results would take quadratic time."
  1024)

(defn sweeper
  "Returns a function of a loop's state that frees the other tensors of `scope`."
  [op ^Scope scope]
  (let [steps-to-skip (volatile! 0)]
    (fn [state]
      ;; Since JDK 20, a REPL has no other way to stop a loop.
      (when (Thread/interrupted)
        (throw (InterruptedException. (str op ": interrupted"))))
      (if (pos? @steps-to-skip)
        (vswap! steps-to-skip dec)
        (let [survivors (ArrayList.)]
          (vreset! steps-to-skip (quot (search op state survivors) items-per-step))
          (.retainOnly scope survivors))))))
