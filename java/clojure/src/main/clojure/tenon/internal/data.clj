(ns ^:no-doc tenon.internal.data
  "Moves elements between tensors and Clojure's numbers, collections, arrays and buffers."
  (:require [tenon.internal.args :as args])
  (:import (clojure.lang IFn$LO LazilyPersistentVector)
           (dev.tenon DType MutableTensor Scope Tenon Tensor)
           (java.nio Buffer ByteBuffer DoubleBuffer FloatBuffer IntBuffer LongBuffer ShortBuffer)
           (java.util List)))

(set! *warn-on-reflection* true)

(defn complex?
  "Returns whether `value` stands for a complex number: {:re 1.0 :im 2.0}."
  [value]
  (and (map? value) (= 2 (count value)) (number? (:re value)) (number? (:im value))))

(defn inexact?
  "Returns whether `dtype` is a float or a complex one."
  [^DType dtype]
  (or (.isFloating dtype) (.isComplex dtype)))

(defn scalar?
  "Returns whether `value` stands for one element."
  [value]
  (or (number? value) (boolean? value) (complex? value)))

(defn- primitive-array?
  "Returns whether `value` is an array of a primitive type, with any number of axes."
  [value]
  (loop [array-class (class value)]
    (when-let [element (some-> ^Class array-class .getComponentType)]
      (or (.isPrimitive element) (recur element)))))

(defn row?
  "Returns whether `value` is a sequence or an array of objects."
  [value]
  (or (sequential? value)
      (instance? List value)
      (and (some-> value class .isArray) (not (primitive-array? value)))))

(defn position
  "Returns where the item with this row-major `offset` stands in `shape`."
  [shape offset]
  (let [strides (rest (reverse (reductions * 1 (reverse shape))))]
    (mapv (fn [size stride] (rem (quot offset stride) size)) shape strides)))

(defn- check-alike
  "Refuses `items`, which fill `shape`, unless `measure` gives the same for each."
  [op shape items what measure]
  (let [wanted (measure (first items))]
    (doseq [[offset item] (map-indexed vector items)
            :when (not= wanted (measure item))]
      (args/refuse op "the data is ragged: the item at " (position shape offset) " has " what " "
                   (measure item) ", but the first has " wanted))))

(defn- unnest
  "Returns the shape of the outer levels that hold nothing but rows, and the items within."
  [op nested]
  (loop [shape [] items [nested]]
    (if (and (seq items) (every? row? items))
      (let [rows (mapv vec items)]
        (check-alike op shape rows "length" count)
        (recur (conj shape (count (first rows))) (into [] cat rows)))
      [shape items])))

(defn- inferred-dtype
  ^DType [scalars]
  (cond
    (empty? scalars) DType/FLOAT64
    (every? boolean? scalars) DType/BOOL
    (some map? scalars) DType/COMPLEX128
    (not-every? #(or (integer? %) (boolean? %)) scalars) DType/FLOAT64
    (some #(and (integer? %) (> % Long/MAX_VALUE)) scalars) DType/UINT64
    :else DType/INT64))

(defn- as-number
  ^Number [scalar]
  (if (boolean? scalar) (if scalar 1 0) scalar))

(defn- long-bits
  "Returns the low 64 bits of each whole part, which must be in the range of `dtype`."
  ^longs [op scalars ^DType dtype]
  (let [least (.longValue (.min (.iinfo dtype)))
        greatest (bigint (.max (.iinfo dtype)))
        bits (fn [scalar]
               (let [number (as-number scalar)
                     whole (cond
                             (integer? number) number
                             (Double/isFinite (.doubleValue number)) (bigint number))]
                 (if (and whole (<= least whole) (<= whole greatest))
                   (.longValue ^Number whole)
                   (args/refuse op (args/describe scalar) " is out of the range of " dtype))))]
    (long-array (mapv bits scalars))))

(defn- from-scalars
  ^Tensor [op scalars ^DType dtype]
  (let [one-axis (long-array 0)]
    (cond
      (some map? scalars)
      (let [parts #(if (map? %) [(:re %) (:im %)] [(as-number %) 0])]
        (Tensor/of (double-array (into [] (mapcat parts) scalars)) DType/COMPLEX128 one-axis))
      (.isIntegral dtype) (Tensor/of (long-bits op scalars dtype) one-axis)
      :else (Tensor/of (double-array (mapv #(.doubleValue (as-number %)) scalars)) one-axis))))

(defn- from-buffer
  ^Tensor [op buffer ^DType dtype]
  (let [one-axis (long-array 0)]
    (condp instance? buffer
      ByteBuffer (Tensor/of ^ByteBuffer buffer ^DType (or dtype DType/INT8) one-axis)
      ShortBuffer (Tensor/of ^ShortBuffer buffer one-axis)
      IntBuffer (Tensor/of ^IntBuffer buffer one-axis)
      LongBuffer (Tensor/of ^LongBuffer buffer one-axis)
      FloatBuffer (Tensor/of ^FloatBuffer buffer one-axis)
      DoubleBuffer (Tensor/of ^DoubleBuffer buffer one-axis)
      (args/expected op "a buffer of numbers" buffer))))

(defn- cast-to
  ^Tensor [^Tensor x ^DType dtype]
  (.astype x (or dtype (.dtype x))))

(defn- data? [value]
  (or (scalar? value)
      (row? value)
      (primitive-array? value)
      (instance? Tensor value)
      (instance? Buffer value)))

(defn- advice [value at]
  (cond
    (and (nil? value) (seq at)) "; for NaN in its place, give tensor the option {:missing ##NaN}"
    (and (map? value) (seq at)) "; for a table, see tenon.table/->tensor"
    ;; By name, since java.desktop may be absent.
    (= "java.awt.image.BufferedImage" (some-> value class .getName)) "; see tenon.image/->tensor"))

(defn- refuse-item [op value at]
  (if (= '... value)
    (args/refuse op "the data was cut short when it was printed. Save a tensor with tenon.io, or "
                 "print it whole within (binding [*print-dup* true] ..)")
    (args/refuse op "needs a tensor, a number, a boolean, or a sequence or array of them"
                 (when (seq at) (str " at " at)) ", not " (args/describe value) (advice value at))))

(declare build)

(defn- from-nested
  "`at` is the position of `nested` in the data around it."
  ^Tensor [op nested dtype missing at]
  (let [[shape items] (unnest op nested)
        items (if missing (mapv #(if (nil? %) missing %) items) items)]
    (if (every? scalar? items)
      (let [dtype (or dtype (inferred-dtype items))]
        (.reshape (cast-to (from-scalars op items dtype) dtype) (long-array shape)))
      (let [place #(into at (position shape %))
            _ (doseq [[offset item] (map-indexed vector items) :when (not (data? item))]
                (refuse-item op item (place offset)))
            parts (into [] (map-indexed #(build op %2 dtype missing (place %1))) items)
            shape-of (fn [^Tensor part] (vec (.shape part)))]
        (check-alike op shape parts "shape" shape-of)
        (.reshape (Tensor/stack parts 0) (long-array (into shape (shape-of (first parts)))))))))

(defn- build
  ^Tensor [op value dtype missing at]
  (cond
    (instance? Tensor value) (cast-to value dtype)
    (primitive-array? value) (cast-to (Tensor/fromNested value) dtype)
    (instance? Buffer value) (cast-to (from-buffer op value dtype) dtype)
    (or (scalar? value) (row? value)) (from-nested op value dtype missing at)
    :else (refuse-item op value at)))

(defn- realise
  "Realises lazy rows, so that the tensors in them belong to the caller's scope."
  [value]
  (when (or (seq? value) (vector? value))
    (run! realise value)))

(defn- fits?
  "Returns whether `astype` would change no whole part of the elements."
  [^Tensor x ^DType dtype]
  (or (not (.isIntegral dtype))
      (zero? (.size x))
      (with-open [least (.min x) greatest (.max x)]
        (and (not (.isFloating (.dtype x)))
             (<= (.min (.iinfo dtype)) (.longValue least))
             (<= (.longValue greatest) (.max (.iinfo dtype)))))))

(defn- from-plain
  "Returns a tensor of even rows of nothing but plain numbers, or of like arrays, in one pass.
  Returns nil for all other data, and for bad data."
  ^Tensor [value ^DType dtype]
  (when-let [^Tensor plain (try (Tensor/fromNested value) (catch IllegalArgumentException _ nil))]
    (with-open [plain plain]
      (let [own (.dtype plain)
            boxed? (not (primitive-array? (first (drop-while row? (iterate first value)))))]
        (cond
          (not boxed?) (cast-to plain dtype)
          dtype (when (fits? plain dtype) (cast-to plain dtype))
          :else (cast-to plain (cond (.isFloating own) DType/FLOAT64
                                     (.isIntegral own) DType/INT64)))))))

(defn tensor
  "Returns a new tensor. With a nil `dtype`, the elements decide. `missing` takes the place of nil."
  (^Tensor [op value dtype] (tensor op value dtype nil))
  (^Tensor [op value dtype missing]
   (args/loading (Tenon/load))
   (when (instance? MutableTensor value)
     (args/refuse op "takes no mutable tensor; take a snapshot of it"))
   (or (when (row? value) (from-plain value dtype))
       (do (realise value)
           (with-open [scope (Scope/open)]
             (.keep scope (build op value dtype missing [])))))))

(defn coerce
  "Returns `value` if it is a tensor, and else makes one."
  ^Tensor [op value]
  (if (instance? Tensor value) value (tensor op value nil)))

(defn moved
  "Returns `temporary` on a device, and closes it."
  ^Tensor [^Tensor temporary device]
  (with-open [temporary temporary]
    (.to temporary device)))

(defn beside
  "Returns `value` as an operand for `x`. What is no tensor yet goes to the device of `x`, and a
  number doesn't widen its dtype."
  ^Tensor [op ^Tensor x value]
  (cond
    (instance? Tensor value) value
    (args/long-integer? value) (.scalarLike x (long value))
    (and (number? value) (or (not (integer? value)) (inexact? (.dtype x))))
    (.scalarLike x (.doubleValue ^Number value))
    (and (complex? value) (inexact? (.dtype x)))
    (moved (tensor op value (DType/resultType (into-array [(.dtype x) DType/COMPLEX64])))
           (.device x))
    :else (moved (tensor op value nil) (.device x))))

(defn optional
  "Returns nil for nil, and else what `beside` does."
  ^Tensor [op x value]
  (when (some? value)
    (beside op x value)))

(defn positions
  "Returns `value` as indices into `x`, whose dtype must not become theirs."
  ^Tensor [op ^Tensor x value]
  (cond
    (instance? Tensor value) value
    (= [] value) (moved (tensor op value DType/INT64) (.device x))
    :else (moved (tensor op value nil) (.device x))))

(defn together
  "Returns a vector of tensors, in which each value stands `beside` the first that is one already."
  [op values]
  (if-let [x (some #(when (instance? Tensor %) %) values)]
    (mapv #(beside op x %) values)
    (mapv #(tensor op % nil) values)))

(defn tensor-list
  "Returns a collection of tensors, or of data for them, as a list of tensors."
  ^List [op values]
  (when-not (row? values)
    (args/refuse op "needs a sequence of tensors, as in (" op " [x y]), not "
                 (args/describe values)))
  (together op values))

(defn tensor-array
  "Returns tensors, or data for them, as an array of tensors."
  ^"[Ldev.tenon.Tensor;" [op values]
  (into-array Tensor (together op values)))

(defn ->array
  "Returns the elements in the narrowest primitive array that holds their values."
  [^Tensor x]
  (case (str (.dtype x))
    "bool" (.toBooleanArray x)
    "int8" (.toByteArray x)
    ("int16" "uint8") (.toShortArray x)
    ("int32" "uint16") (.toIntArray x)
    ("int64" "uint32" "uint64") (.toLongArray x)
    ("float16" "bfloat16" "float32" "complex64") (.toFloatArray x)
    ("float64" "complex128") (.toDoubleArray x)))

(defn whole-number
  "Returns the value that these bits have in an integer dtype."
  [dtype ^long bits]
  (if (and (neg? bits) (= DType/UINT64 dtype))
    (bigint (Long/toUnsignedString bits))
    bits))

(defn complex-numbers
  "Returns a vector of the numbers whose parts an array holds in turn."
  [parts]
  (into [] (comp (partition-all 2) (map (fn [[re im]] {:re re :im im}))) parts))

(defn complex-item
  "Returns the only element of a complex tensor, and closes that."
  [^Tensor temporary]
  (with-open [z temporary re (.real z) im (.imag z)]
    {:re (.doubleValue re) :im (.doubleValue im)}))

(defn elements
  "Returns a function from a row-major position to a boolean, an integer, a double or a complex
  number. Each is boxed only as it goes into its row, which spares the collector a large array."
  [^Tensor x]
  (let [dtype (.dtype x)]
    (cond
      (.isFloating dtype) (let [all (.toDoubleArray x)] (fn [^long at] (aget all at)))
      (.isComplex dtype) (let [all (complex-numbers (.toDoubleArray x))] (fn [^long at] (all at)))
      (.isIntegral dtype) (let [all (.toLongArray x)]
                            (fn [^long at] (whole-number dtype (aget all at))))
      :else (let [all (.toBooleanArray x)] (fn [^long at] (Boolean/valueOf (aget all at)))))))

(defn- grouped
  "Returns a function from a position to that vector of `size` neighbouring items."
  [^IFn$LO item ^long size]
  (fn [^long row]
    (let [start (* row size)]
      (if (<= size 32)
        (let [items (object-array size)]
          (dotimes [at size]
            (aset items at (.invokePrim item (+ start at))))
          (LazilyPersistentVector/createOwning items))
        (loop [at 0 items (transient [])]
          (if (< at size)
            (recur (inc at) (conj! items (.invokePrim item (+ start at))))
            (persistent! items)))))))

(defn nest
  "Returns nested vectors of this shape, or the only element for no axes. `element` is a function
  of a primitive long, as from `elements`."
  [element shape]
  ((reduce grouped element (reverse shape)) 0))

(def ^:private array-classes
  (zipmap (map #(class (% 0))
               [boolean-array byte-array short-array int-array long-array float-array double-array])
          [:booleans :bytes :shorts :ints :longs :floats :doubles]))

(defn copy-to
  "Copies the elements into a primitive array or a buffer."
  [op ^Tensor x target]
  (case (array-classes (class target))
    :booleans (.copyTo x ^booleans target)
    :bytes (.copyTo x ^bytes target)
    :shorts (.copyTo x ^shorts target)
    :ints (.copyTo x ^ints target)
    :longs (.copyTo x ^longs target)
    :floats (.copyTo x ^floats target)
    :doubles (.copyTo x ^doubles target)
    (condp instance? target
      ByteBuffer (.copyTo x ^ByteBuffer target)
      ShortBuffer (.copyTo x ^ShortBuffer target)
      IntBuffer (.copyTo x ^IntBuffer target)
      LongBuffer (.copyTo x ^LongBuffer target)
      FloatBuffer (.copyTo x ^FloatBuffer target)
      DoubleBuffer (.copyTo x ^DoubleBuffer target)
      (args/expected op "a primitive array or a buffer to fill" target))))
