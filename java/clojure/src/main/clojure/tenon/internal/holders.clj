(ns ^:no-doc tenon.internal.holders
  "Opens Clojure's collections and references for the search of a scope.

  A large persistent collection is opened node by node. It shares most nodes with the collection
  that it was made from, and the search passes over those that it has been through before."
  (:require [tenon.internal.args :as args])
  (:import (clojure.lang ArraySeq Atom Cons Cycle Delay IDeref IRecord IReference ISeq
                         ITransientCollection Iterate LongRange PersistentList PersistentTreeMap
                         PersistentVector PersistentVector$Node Range Reduced Repeat Volatile)
           (dev.tenon.internal.interop Values Values$Opener)
           (java.lang.reflect Field Method)
           (java.util IdentityHashMap Map Map$Entry)))

(set! *warn-on-reflection* true)

(defn- field
  "Returns a function that reads a private field, or nil if this runtime doesn't allow that."
  [^String class-name ^String field-name]
  (try
    (let [^Field found (.getDeclaredField (Class/forName (str "clojure.lang." class-name))
                                          field-name)]
      (when (.trySetAccessible found)
        #(.get found %)))
    (catch java.lang.ReflectiveOperationException _ nil)))

(defn- by-class [parts]
  (into {} (for [[class-name read-parts] parts :when read-parts]
             [(Class/forName (str "clojure.lang." class-name)) read-parts])))

(def ^:private node-items
  "For each class of the nodes of a hash map, a function that gives its array."
  (by-class (for [kind ["ArrayNode" "BitmapIndexedNode" "HashCollisionNode"]
                  :let [class-name (str "PersistentHashMap$" kind)]]
              [class-name (field class-name "array")])))

(defn- fields
  "Returns a function that passes these private fields to `f`, or nil if one can't be read."
  [class-name field-names f]
  (let [readers (map #(field class-name %) field-names)]
    (when (and (every? some? readers) (= 3 (count node-items)))
      (fn [holder] (apply f (map #(% holder) readers))))))

(defn- entries
  "Returns the keys and values below a node. A transient's nodes change, so none is given out."
  [node]
  (if-let [items (node-items (class node))]
    (mapcat entries (items node))
    [node]))

(defn- transient-vector-items [items]
  (try
    (mapv #(nth items %) (range (count items)))
    ;; It has been made persistent, and can't be used any more.
    (catch IllegalAccessError _ nil)))

(def ^:private hidden-items
  "For each class whose parts Clojure doesn't give out, a function that gives them."
  (merge
   node-items
   (by-class
    {"PersistentHashMap" (fields "PersistentHashMap" ["root" "nullValue"] vector)
     "PersistentHashSet" (fields "APersistentSet" ["impl"] vector)
     "PersistentQueue" (fields "PersistentQueue" ["f" "r"] vector)
     "PersistentTreeSet" (fields "APersistentSet" ["impl"] vector)
     "PersistentHashSet$TransientHashSet" (fields "ATransientSet" ["impl"] vector)
     "PersistentHashMap$TransientHashMap"
     (fields "PersistentHashMap$TransientHashMap" ["root" "nullValue"] #(cons %2 (entries %1)))
     "PersistentArrayMap$TransientArrayMap"
     (fields "PersistentArrayMap$TransientArrayMap" ["len" "array"] take)
     "PersistentVector$TransientVector" transient-vector-items})))

(def ^:private ^Class tree-node (Class/forName "clojure.lang.PersistentTreeMap$Node"))

(def ^:private tree-sides
  "The methods that give the children of a sorted map's node, or nil if they can't be called."
  (try
    (let [sides (mapv #(.getDeclaredMethod tree-node % (make-array Class 0)) ["left" "right"])]
      (when (every? #(.trySetAccessible ^Method %) sides)
        sides))
    (catch java.lang.ReflectiveOperationException _ nil)))

(declare meet-subtree)

(defn- open-subtree [^Values values roles ^Map$Entry node]
  (.meet values (.getKey node))
  (.meet values (.getValue node))
  (doseq [^Method side tree-sides]
    (meet-subtree values roles (.invoke side node (object-array 0)))))

(defn- meet-subtree
  "A sorted map's nodes are also its entries, and an entry doesn't hold its children. So `roles` has
  what each stands for in this search, which won't open the same one twice."
  [^Values values ^Map roles node]
  (when node
    (if (= :entry (.putIfAbsent roles node :subtree))
      (open-subtree values roles node)
      (.meet values node))))

(defn- subtree? [^Map roles holder]
  (= :subtree (.putIfAbsent roles holder :entry)))

(defn- meet-array [^Values values ^objects items]
  (dotimes [position (alength items)]
    (.meet values (aget items position))))

(defn- meet-parts
  "Meets the parts of one of Clojure's own holders, and returns whether it was one."
  [op ^Values values roles holder]
  (cond
    (instance? PersistentVector holder)
    (let [^PersistentVector items holder]
      (when (> (.count items) (alength (.-tail items)))
        (.meet values (.-root items)))
      (meet-array values (.-tail items))
      true)

    (instance? PersistentVector$Node holder)
    (do (meet-array values (.-array ^PersistentVector$Node holder)) true)

    (or (instance? PersistentList holder) (instance? Cons holder))
    (do (.meet values (.more ^ISeq holder)) (.meet values (.first ^ISeq holder)) true)

    (and tree-sides (instance? PersistentTreeMap holder))
    (do (meet-subtree values roles (.-tree ^PersistentTreeMap holder)) true)

    (and (instance? tree-node holder) (subtree? roles holder))
    (do (open-subtree values roles holder) true)

    (instance? Repeat holder) (do (.meet values (first holder)) true)
    (or (instance? LongRange holder) (instance? Range holder)) true

    (or (instance? Iterate holder) (instance? Cycle holder))
    (args/refuse op "can't realise an endless sequence to find its tensors; take a part of it, or "
                 "keep a step's number and look its item up, as with (nth batches (mod step n))")

    (and (instance? IDeref holder) (some #(instance? % holder) [Atom Delay Reduced Volatile]))
    (do (.meet values @holder) true)

    :else (when-let [items (hidden-items (class holder))]
            (run! #(.meet values %) (items holder))
            true)))

(defn- immutable?
  "A collection from another library may be a view of something that changes."
  [roles holder]
  (cond
    (or (keyword? holder) (instance? PersistentVector holder) (instance? IRecord holder)) true
    (instance? tree-node holder) (subtree? roles holder)
    (or (instance? IDeref holder)
        (instance? IReference holder)
        (instance? ITransientCollection holder)
        (instance? ArraySeq holder)) false
    (coll? holder) (.startsWith (.getName (class holder)) "clojure.lang.")
    :else (not (Values/opens holder))))

(defn opener
  "Returns what one search needs for Clojure's values. It realises what is lazy. Of the references,
  it opens only those that can't block or change their minds."
  ^Values$Opener [op]
  (let [roles (IdentityHashMap. 2)]
    (reify Values$Opener
      (open [_ holder values]
        (when-some [metadata (meta holder)]
          (.meet values metadata))
        (not (or (keyword? holder) (meet-parts op values roles holder))))
      (isImmutable [_ holder] (boolean (immutable? roles holder))))))
