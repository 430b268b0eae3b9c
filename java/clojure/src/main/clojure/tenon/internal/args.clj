(ns ^:no-doc tenon.internal.args
  "Checks arguments, and turns them into what the Java API takes.
  `op` is the name of the public function, for the message."
  (:require [clojure.string :as str])
  (:import (dev.tenon Axes DType Device Index MutableTensor NativeLoadError Order Tensor)
           (java.io File)
           (java.nio.file Path)))

(set! *warn-on-reflection* true)

(defn describe
  "Returns a short text for any value."
  ^String [value]
  (let [text (binding [*print-length* 8 *print-level* 3] (pr-str value))]
    (if (> (count text) 100) (str (subs text 0 100) "...") text)))

(defn refuse
  "Throws the exception for a bad argument."
  [op & words]
  (throw (IllegalArgumentException. ^String (apply str op ": " words))))

(defn expected
  "Throws the exception for a value that is not what was wanted."
  [op wanted value]
  (refuse op "needs " wanted ", not " (describe value)))

(defn without-cause
  "Returns the same error with its cause suppressed instead.
  A REPL shows only the innermost cause, which would hide the diagnosis."
  ^NativeLoadError [^NativeLoadError error]
  (if-let [cause (.getCause error)]
    (doto (NativeLoadError. (.report error))
      (.setStackTrace (.getStackTrace error))
      (.addSuppressed cause))
    error))

(defmacro loading
  "Evaluates a body that may load a native library."
  [& body]
  `(try ~@body (catch NativeLoadError error# (throw (without-cause error#)))))

(def ^:private elementwise-twins
  {"max" "maximum" "min" "minimum" "sum" "add" "prod" "multiply" "all" "logical-and"
   "any" "logical-or" "nanmax" "maximum" "nanmin" "minimum"})

(defn- likely-meant
  "Returns advice for one who gave `value` in the place of the options."
  [op value known]
  (let [has? (set known)
        twin (elementwise-twins op)]
    (cond
      (and (#{"zeros" "ones" "empty" "uniform" "normal" "builder"} op) (int? value))
      "; a shape is one vector, such as [2 3]"
      (and (has? :axis) (int? value))
      (str "; for an axis, write {:axis " value "}" (some->> twin (str ", or else see ")))
      (and twin (not (keyword? value))) (str "; for two tensors, see " twin)
      (and (has? :dtype) (keyword? value)) (str "; for a dtype, write {:dtype " value "}"))))

(defn options
  "Returns `opts`, which must be nil or a map with none but the `known` keys."
  [op opts known]
  (when-not (or (nil? opts) (map? opts))
    (refuse op "needs a map with any of " (str/join " " known) " as its options, not "
            (describe opts) (likely-meant op opts known)))
  (doseq [option (keys opts)
          :when (not-any? #(= option %) known)]
    (refuse op "has no option " (describe option) "; it has " (str/join " " known)))
  opts)

(defn choice
  "Returns what the map `choices` has for `chosen`."
  [op choices chosen]
  (if (contains? choices chosen)
    (get choices chosen)
    (expected op (str "one of " (str/join " " (sort (keys choices)))) chosen)))

(defn instance
  "Returns `value`, which must be of the class."
  [op ^Class required wanted value]
  (if (.isInstance required value) value (expected op wanted value)))

(defn text
  "Returns `value`, which must be a string."
  ^String [op value]
  (instance op String "a string" value))

(defn path
  "Returns a string, a File or a Path as a Path, and nil for anything else."
  ^Path [value]
  (condp instance? value
    Path value
    File (.toPath ^File value)
    String (.toPath (File. ^String value))
    nil))

(defn long-integer?
  "Returns whether `value` is an integer that a long holds."
  [value]
  (or (int? value) (and (integer? value) (<= Long/MIN_VALUE value Long/MAX_VALUE))))

(defn integer
  "Returns `value` as a long. Unlike `long`, it drops no fraction."
  ^long [op value]
  (if (long-integer? value) (long value) (long (expected op "an integer of 64 bits" value))))

(defn real
  "Returns any number as a double."
  ^double [op value]
  (.doubleValue ^Number (instance op Number "a number" value)))

(defn axis
  "Returns `value` as a long that an int holds."
  ^long [op value]
  (if (and (integer? value) (<= Integer/MIN_VALUE value Integer/MAX_VALUE))
    (long value)
    (long (expected op "an axis, which is a small integer" value))))

(defn items
  "Returns the items of a sequential collection or an array, or else the value as the only item."
  [value]
  (if (or (sequential? value) (some-> value class .isArray)) value [value]))

(defn sizes
  "Returns one integer, or several, as an array."
  ^longs [op value]
  (let [numbers (object-array (items value))
        result (long-array (alength numbers))]
    (dotimes [position (alength numbers)]
      (aset result position (integer op (aget numbers position))))
    result))

(defn reals
  "Returns one number, or several, as an array."
  ^doubles [op value]
  (double-array (mapv #(real op %) (items value))))

(defn pair
  "Returns two numbers as an array."
  ^doubles [op value]
  (if (= 2 (count (items value))) (reals op value) (expected op "two numbers" value)))

(defn axis-list
  "Returns one axis, or several, as an array."
  ^ints [op value]
  (int-array (mapv #(axis op %) (items value))))

(defn axes
  "Returns the axes of a reduction. `more` are the other options that `op` has."
  ^Axes [op opts & more]
  (let [{listed :axis keep-dims :keep-dims} (options op opts (list* :axis :keep-dims more))
        chosen (if (nil? listed) (Axes/all) (Axes/of (axis-list op listed)))]
    (if keep-dims (.keepDims chosen) chosen)))

(defn axis-option
  "Returns the option :axis. `more` are the other options that `op` has."
  [op opts default & more]
  (axis op (or (:axis (options op opts (cons :axis more))) default)))

(defn offset
  "Returns the option :offset, the only one that `op` has."
  ^long [op opts]
  (integer op (or (:offset (options op opts [:offset])) 0)))

(defn order
  "Returns the direction of a sort."
  ^Order [op direction]
  (choice op {:ascending Order/ASCENDING :descending Order/DESCENDING} direction))

(def ^:private dtypes
  (into {} (map (juxt (comp keyword str) identity)) (DType/values)))

(defn dtype
  "Returns the dtype that a keyword names, or that a tensor has."
  ^DType [op value]
  (condp instance? value
    DType value
    Tensor (.dtype ^Tensor value)
    (choice op dtypes value)))

(defn device
  "Returns the device that a keyword names, or that a tensor is on."
  ^Device [op value]
  (loading
   (condp instance? value
     Device value
     Tensor (.device ^Tensor value)
     MutableTensor (.device ^MutableTensor value)
     (case value
       :cpu (Device/cpu)
       :best (Device/best)
       :cuda (Device/cuda 0)
       (if-let [[_ ordinal] (and (keyword? value) (re-matches #":cuda:(\d{1,9})" (str value)))]
         (Device/cuda (Integer/parseInt ordinal))
         (expected op "a device, such as :cpu, :best, :cuda or :cuda:1" value))))))

(defn device-keyword
  "Returns the keyword that names a device."
  [^Device value]
  (keyword (str/replace (str value) #":0$" "")))

(defn- slice
  ^Index [op [start stop step]]
  (let [bounds (cond
                 (and start stop) (Index/range (integer op start) (integer op stop))
                 start (Index/from (integer op start))
                 stop (Index/until (integer op stop))
                 :else (Index/all))]
    (if step (.step bounds (integer op step)) bounds)))

(defn- index
  ^Index [op item]
  (cond
    (integer? item) (Index/at (integer op item))
    (and (vector? item) (<= 2 (count item) 3) (not-any? boolean? item)) (slice op item)
    (instance? Tensor item) (Index/of item)
    (= :all item) (Index/all)
    (= :... item) (Index/ellipsis)
    (= :new-axis item) (Index/newAxis)
    :else (refuse op "needs an integer, [start stop], [start stop step], a tensor, :all, :... or "
                  ":new-axis, not " (describe item)
                  (when (identical? item (items item))
                    "; for several positions, make a tensor of them, or see take"))))

(defn indices
  "Returns the items of a subscript."
  ^"[Ldev.tenon.Index;" [op subscript]
  (into-array Index (map #(index op %) subscript)))
