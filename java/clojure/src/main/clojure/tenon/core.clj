(ns tenon.core
  "Immutable n-dimensional arrays in native memory, on the CPU or an NVIDIA GPU.

      (require '[tenon.core :as t])

      (t/with-scope
        (-> (t/tensor [[1.0 2.0] [3.0 4.0]]) (t/to :best) (t/sum {:axis 0}) t/->vec))

  Functions take and return `dev.tenon.Tensor`. Wherever one takes a tensor, it also takes what
  `tensor` does. They have the names of the Python array API standard and give NumPy 2's answers:
  shapes broadcast, dtypes promote, and a negative axis or position counts from the end. Dtypes and
  devices are keywords, and options come last, in a map.

  * In and out: `tensor`, `zeros`, `arange`, `rng`; `->vec`, `->array`, `item`.
  * Looking: `shape`, `dtype`, `device`, `get`, `set-print-options!`. See also `tenon.table`,
    `tenon.image`, `tenon.notebook` and `tenon.test`.
  * Computing: `+`, `-`, `*`, `/`, `matmul`, `sum` and their like. See also `tenon.nn`,
    `tenon.linalg`, `tenon.fft`, `tenon.io` and `tenon.cuda`.
  * In place: `mutable`, `assign!`, `append!`, `snapshot`.
  * Gradients: `grad`, `value-and-grad`, `vjp`; and `tenon.optim` trains with them.
  * Memory: a forgotten tensor is freed after garbage collection. `with-scope`, `loop` and `close!`
    free tensors at once.
  * When a native library won't load: `doctor` and `explain`.

  A tensor is seqable: `seq`, `first`, `map`, `reduce` and `into` go over views of its first axis.
  It is no collection. For `count`, `nth` or destructuring, `unstack` it; clojure.core's `get` and
  `flatten` find nothing in it. `datafy` gives the map that it prints as, and `nav` all its :data.

  Every tensor counts as true, even one that holds false: in `if` or `is`, use `any?` or `all?`.

  Many names are also clojure.core's, so use an alias rather than `:refer :all`."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [+ - * / < <= > >= abs any? concat conj defn empty flatten get loop max
                            min repeat set sort take])
  (:require [clojure.core :as core]
            [clojure.string :as str]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]]
            [tenon.internal.fused :as fused]
            [tenon.internal.grad :as grad]
            [tenon.internal.mutable :as mutable]
            [tenon.internal.ops :as ops]
            [tenon.internal.print :as print]
            [tenon.internal.report :as report]
            [tenon.internal.scope :as scope]
            [tenon.internal.tree :as tree])
  (:import (dev.tenon Device DType MutableTensor Padding Scope SharedTensor Tenon Tensor
                      TensorBuilder TensorRandom)))

(set! *warn-on-reflection* true)

(defn load!
  "Loads the native library now. Any function that needs it does so, so call this only to fail
  early. Throws `dev.tenon.NativeLoadError` with the cause and its fix."
  []
  (args/loading (Tenon/load)))

;;; From Clojure

(defn tensor
  "Returns a new tensor with a copy of `data`: a number, a boolean, a primitive array, an NIO
  buffer, a tensor, or sequences of these, nested evenly to any depth.

  Integers become :int64, and doubles, ratios and decimals :float64. Arrays, buffers and tensors
  keep their own dtype. A complex number is a map such as {:re 1.0 :im -2.0}, and becomes
  :complex128. Options:

  * :dtype   such as :float32. An integer must be in its range, unless it comes from an array,
             where it wraps as in `astype`. A ByteBuffer's bytes are read as this dtype.
  * :shape   the shape for the elements, taken in row-major order
  * :device  see `device`
  * :missing the number for each nil, such as ##NaN

  A byte array is signed, so for pixels give it the :dtype :uint8, or see `tenon.image`.

  `data` may also be a map of these options and :data, which is how a tensor prints."
  (^Tensor [data] (tensor data nil))
  (^Tensor [data opts]
   (let [{:keys [dtype shape device missing]}
         (args/options "tensor" opts [:dtype :shape :device :missing])]
     (if (and (map? data) (not (data/complex? data)))
       (if (contains? data :data)
         (tensor (:data data) (merge (dissoc data :data) opts))
         (args/refuse "tensor" "needs :data in a map, not " (args/describe data)
                      "; for a map of columns, see tenon.table/->tensor"))
       (let [device (some->> device (args/device "tensor"))
             shape (some->> shape (args/sizes "tensor"))
             missing (some->> missing (args/instance "tensor" Number "a number"))
             made (data/tensor "tensor" data (some->> dtype (args/dtype "tensor")) missing)
             shaped (if shape (with-open [made made] (.reshape made shape)) made)]
         (if device (data/moved shaped device) shaped))))))

(defn tensor?
  "Returns whether `value` is a tensor."
  [value]
  (instance? Tensor value))

(defn scalar-like
  "Returns `number` as a tensor with no axes, on the device of `x`, and of the dtype that it takes
  beside `x`: a number never widens a tensor of its own kind."
  ^Tensor [x number]
  (data/beside "scalar-like"
               (data/coerce "scalar-like" x)
               (if (data/complex? number)
                 number
                 (args/instance "scalar-like" Number "a number" number))))

;;; To Clojure

(defn ->vec
  "Returns the elements as nested vectors of booleans, integers, doubles, or maps of :re and :im.
  A tensor with no axes gives its element."
  [x]
  (let [x (data/coerce "->vec" x)]
    (data/nest (data/elements x) (vec (.shape x)))))

(defn ->array
  "Returns the elements in row-major order, in the narrowest primitive array that holds their
  values: floats for :float32, shorts for :uint8. A :uint64 keeps its bits in a long, and a complex
  element takes two places."
  [x]
  (data/->array (data/coerce "->array" x)))

(defn copy-to!
  "Copies the elements, converted as by `astype`, to the start of a primitive array or to the
  position of an NIO buffer, and returns that. A ByteBuffer gets the elements' own bytes.

  A byte array is signed, so a float above 127 becomes 127. For pixels, first `astype` to :uint8,
  or see `tenon.image`."
  [x target]
  (data/copy-to "copy-to!" (data/coerce "copy-to!" x) target)
  target)

(defn item
  "Returns the only element, or the one with this position on each axis, as `->vec` would give it.
  For many, take `->vec` or `->array`."
  [x & position]
  (if (mutable/mutable? x)
    (mutable/item x position)
    (let [x (data/coerce "item" x)
          dtype (.dtype x)
          index (some->> position (args/sizes "item"))]
      (cond
        (.isFloating dtype) (if index (.getDouble x index) (.doubleValue x))
        (.isComplex dtype) (data/complex-item (.get x (args/indices "item" position)))
        (.isIntegral dtype) (data/whole-number dtype (if index (.getLong x index) (.longValue x)))
        :else (if index (not (zero? (.getLong x index))) (.booleanValue x))))))

;;; Printing

(defn set-print-options!
  "Sets how tensors print from now on, on every thread. An option that is left out has its default.

  * :precision  the most digits after the point (all; 8 for `str`)
  * :threshold  the most elements of a tensor that prints whole (256; 1000 for `str`), or ##Inf
  * :width      of a line. `pr` then breaks lines, and `pprint` keeps its own margin (75 for `str`).

  Printing so leaves out digits and elements, also when it is to a file. To save a tensor, use
  `tenon.io`, or print it within `(binding [*print-dup* true] ..)`, which leaves out nothing."
  [opts]
  (print/set-options! "set-print-options!" opts)
  nil)

(defn ->str
  "Returns `x` in NumPy's layout, as `str` does. The options are those of `set-print-options!`, for
  this once: `(println (->str x {:threshold ##Inf :width 200}))`."
  (^String [x] (->str x nil))
  (^String [x opts] (print/text "->str" (data/coerce "->str" x) opts)))

;;; Properties

(defn shape
  "Returns a vector of the size of each axis."
  [x]
  (into [] (mutable/of-either "shape" x shape)))

(defn ndim
  "Returns the number of axes."
  [x]
  (long (.ndim (data/coerce "ndim" x))))

(defn size
  "Returns the number of elements, or the size of one axis."
  ([x] (.size (data/coerce "size" x)))
  ([x axis] (.size (data/coerce "size" x) (args/axis "size" axis))))

;;; Dtypes

(defn dtype
  "Returns the type of the elements: :bool, :int8 to :int64, :uint8 to :uint64, :float16,
  :bfloat16, :float32, :float64, :complex64 or :complex128. Wherever a dtype is wanted, a tensor
  stands for its own."
  [x]
  (keyword (str (mutable/of-either "dtype" x dtype))))

(defn astype
  "Converts the elements. Integers wrap. A float loses its fraction and saturates as an integer,
  and NaN becomes 0."
  ^Tensor [x dtype]
  (.astype (data/coerce "astype" x) (args/dtype "astype" dtype)))

(defn complex
  "Returns the complex numbers that have these real and imaginary parts."
  ^Tensor [re im]
  (ops/with-tensors "complex" re im #(Tensor/complex %1 %2)))

(defn real
  "Returns a view of the real parts."
  ^Tensor [z]
  (.real (data/coerce "real" z)))

(defn imag
  "Returns a view of the imaginary parts, or zeros for a real tensor."
  ^Tensor [z]
  (.imag (data/coerce "imag" z)))

(defn conj
  "Returns the complex conjugates. A real tensor is its own."
  ^Tensor [z]
  (.conj (data/coerce "conj" z)))

(defn byte-size
  "Returns the number of bytes in one element of a dtype."
  [dtype]
  (long (.byteSize (args/dtype "byte-size" dtype))))

(defn isdtype?
  "Returns whether a dtype is of a kind: :bool, :signed-integer, :unsigned-integer, :integral,
  :real-floating, :complex-floating or :numeric."
  [dtype kind]
  (let [kind (args/instance "isdtype?" clojure.lang.Keyword "a keyword as the kind" kind)]
    (.isdtype (args/dtype "isdtype?" dtype) (str/replace (name kind) "-" " "))))

(defn can-cast?
  "Returns whether promotion takes the dtype `from` to `to`: NumPy's safe casting."
  [from to]
  (args/loading (.canCast (args/dtype "can-cast?" from) (args/dtype "can-cast?" to))))

(defn result-type
  "Returns the dtype to which these promote."
  [dtype & more]
  (let [dtypes (into-array DType (map #(args/dtype "result-type" %) (cons dtype more)))]
    (keyword (str (args/loading (DType/resultType dtypes))))))

(defn finfo
  "Returns the limits of a float dtype: :bits, :eps, :min, :max and :smallest-normal."
  [dtype]
  (let [info (.finfo (args/dtype "finfo" dtype))]
    {:bits (long (.bits info))
     :eps (.eps info)
     :min (.min info)
     :max (.max info)
     :smallest-normal (.smallestNormal info)}))

(defn iinfo
  "Returns the limits of an integer dtype: :bits, :min and :max."
  [dtype]
  (let [dtype (args/dtype "iinfo" dtype)
        info (.iinfo dtype)]
    {:bits (long (.bits info))
     :min (.longValue (.min info))
     :max (data/whole-number dtype (.longValue (.max info)))}))

;;; Devices

(defn device
  "Returns the device of a tensor, or checks that a device works and returns it.

  A device is :cpu, :cuda (the first NVIDIA GPU), :cuda:1 and so on. :best stands for the first GPU
  that works, or else the CPU. Wherever a device is wanted, a tensor stands for its own.
  :cuda:0 is given back as :cuda, so compare what this function returns for both.

  Throws `dev.tenon.NativeLoadError`, with the cause and its fix, for a GPU that can't be used.
  Once that is mended, the same call works in the same JVM."
  [tensor-or-device]
  (args/device-keyword (args/device "device" tensor-or-device)))

(defn to
  "Returns `x` on a device: a copy, unless it is there already. `x` may also be a map of parameters
  or a vector of maps, nested to any depth. Its tensors are moved, and the rest stays as it is."
  ^Tensor [x device]
  (let [device (args/device "to" device)]
    (if (tree/branch? x)
      (tree/map-tensors #(.to ^Tensor % device) x)
      (.to (data/coerce "to" x) device))))

(defn synchronize!
  "Waits until a device has done all that was asked of it. Reading a tensor waits by itself, so
  this is for timing."
  [device]
  (args/loading (.synchronize (args/device "synchronize!" device))))

;;; Memory

(defmacro with-scope
  "Evaluates `body`, then frees each tensor that this thread made meanwhile, but for those in the
  result. They now belong to the enclosing scope, if there is one.

  The result is searched to any depth: collections, transients, arrays, metadata, atoms and delays.
  Lazy sequences are realised first, so none may be endless. What one of Clojure's collections
  shares with an earlier result is not searched again, so a history of immutable values may grow.

  Any other tensor is freed, wherever it has gone:

  * into a function, future, promise, ref, agent, eduction or deftype, into `tap>` or `ex-data`, or
    into an atom that the result doesn't hold: `detach!` it
  * into a `memoize`, or a `delay`, lazy sequence or namespace that is first realised or required
    within the body: make it within `outside`"
  [& body]
  `(with-open [scope# (Scope/open)]
     (scope/keep-all "with-scope" scope# (scope/now) (do ~@body))))

(defmacro loop
  "Like clojure.core's `loop` within `with-scope`, and each `recur` frees the tensors made in the
  loop that the new bindings don't hold.

      (t/loop [x (t/tensor 1.0), step 0]
        (if (< step 100000)
          (recur (t// (t/+ x (t// 2 x)) 2) (inc step))
          x))

  The bindings are searched as the result of `with-scope` is, so lazy sequences in them are
  realised; those with thousands of items are searched only every few steps. For a long stream of
  input, count the steps, and make each one's tensors within it.

  Interrupting the thread ends the loop with an InterruptedException."
  [bindings & body]
  (when-not (and (vector? bindings) (even? (count bindings)))
    (args/expected "loop" "a vector of names and values" bindings))
  (let [steps (for [[form init] (partition 2 bindings)]
                {:form form :init init :local (if (symbol? form) form (gensym "state"))})
        locals (mapv :local steps)
        unpack (fn [{:keys [form local]}] (when-not (symbol? form) [form local]))]
    `(with-open [scope# (Scope/open)]
       (let [sweep# (scope/sweeper "loop" scope#)
             ~@(mapcat #(list* (:local %) (:init %) (unpack %)) steps)]
         (scope/keep-all "loop"
                         scope#
                         (core/loop [~@(interleave locals locals)]
                           (sweep# ~(mapv #(with-meta % nil) locals))
                           (let [~@(mapcat unpack steps)] ~@body)))))))

(defn detach!
  "Moves the tensors in `value` out of all of this thread's scopes, and returns `value`. They last
  until they are closed or forgotten."
  [value]
  (let [tensors (scope/search "detach!" value)]
    (with-open [scope (Scope/open)]
      (.detachFrom tensors scope)))
  value)

(defmacro outside
  "Evaluates `body` as if this thread had no scope. Use it for a constant or a cached value that is
  made on first use, as in a `delay` or a memoized function, which `with-scope` would free."
  [& body]
  `(scope/outside (fn [] ~@body)))

(defn adopt!
  "Moves the tensors in `value` into this thread's innermost scope, and returns `value`. Use it for
  another thread's result, which must have left that thread's scopes."
  [value]
  (with-open [scope (Scope/open)]
    (doseq [item (.found (scope/search "adopt!" value)) :when (instance? Tensor item)]
      (.keep scope (.adopt scope item))))
  value)

(defn shared
  "Returns a holder for a tensor that some threads read, with `acquire`, while another replaces it,
  with `share!`. It belongs to no scope, and `with-open` closes it. `x` stays yours to close."
  ^SharedTensor [x]
  (SharedTensor/of (data/coerce "shared" x)))

(defn acquire
  "Returns a view of what a `shared` holder has now, which stays valid when that is replaced."
  ^Tensor [holder]
  (.acquire ^SharedTensor (args/instance "acquire" SharedTensor "a shared holder" holder)))

(defn share!
  "Replaces what a `shared` holder has with a view of `x`."
  [holder x]
  (.set ^SharedTensor (args/instance "share!" SharedTensor "a shared holder" holder)
        (data/coerce "share!" x)))

(defn close!
  "Frees a tensor, or all those in a collection. Their views stay valid. Closing twice is safe."
  [value]
  (run! #(.close ^java.lang.AutoCloseable %) (.found (scope/search "close!" value))))

(defn closed?
  "Returns whether a tensor has been freed, by `close!` or with its scope."
  [x]
  (.isClosed ^Tensor (args/instance "closed?" Tensor "a tensor" x)))

(defn copy
  "Returns the same elements in compact storage of their own, so that a large base can be freed."
  ^Tensor [x]
  (.copy (data/coerce "copy" x)))

(defn memory
  "Returns Tenon's count of a device's memory, by default the CPU's: :bytes-held by live tensors,
  :bytes-pooled for reuse and :bytes-allowed; and the :live-tensors of all devices."
  ([] (memory :cpu))
  ([device]
   (load!)
   (let [counts (Tenon/memory (args/device "memory" device))]
     {:bytes-held (.bytesHeld counts)
      :bytes-pooled (.bytesPooled counts)
      :bytes-allowed (.bytesAllowed counts)
      :live-tensors (.liveTensors counts)})))

;;; Diagnoses

(defn doctor
  "Prints a report on this machine: the JVM, Tenon's library, the driver, the GPUs and the CUDA
  installs. See also `doctor-data`."
  []
  (println (str (Tenon/doctor))))

(defn doctor-data
  "Returns what `doctor` prints as a map with keyword keys. Each of its :findings has a :code, a
  :severity, a :summary, :evidence and :fixes."
  []
  (report/->data (Tenon/doctor)))

(defn explain
  "Prints why a native library, anybody's, failed to load: `(explain *e)`. It also takes a stack
  trace or a log from any machine, pasted as a string. Given the path of a library, a jar or a
  folder, or a sequence of paths, it prints what would stop them from loading. A failure that
  has nothing to do with a native library is UNKNOWN.
  Options: :root, and one or several of each of :class-path, :platform, :search-path and :ignore.
  See also `explain-data`."
  ([throwable-or-paths] (explain throwable-or-paths nil))
  ([throwable-or-paths opts]
   (println (str (report/explain "explain" throwable-or-paths opts)))))

(defn explain-data
  "Returns what `explain` prints as a map like that of `doctor-data`."
  ([throwable-or-paths] (explain-data throwable-or-paths nil))
  ([throwable-or-paths opts]
   (report/->data (report/explain "explain-data" throwable-or-paths opts))))

;;; Creation

(defn zeros
  "Returns a tensor of zeros. Options: :dtype (:float64) and :device (:cpu)."
  (^Tensor [shape] (zeros shape nil))
  (^Tensor [shape opts]
   (ops/create "zeros" opts :float64 []
               #(Tensor/zeros %1 %2 (args/sizes "zeros" shape)))))

(defn ones
  "Returns a tensor of ones. Options: :dtype (:float64) and :device (:cpu)."
  (^Tensor [shape] (ones shape nil))
  (^Tensor [shape opts]
   (ops/create "ones" opts :float64 []
               #(Tensor/ones %1 %2 (args/sizes "ones" shape)))))

(defn empty
  "Returns `zeros`, since a tensor never changes. To fill one, see `builder`.
  Options: :dtype (:float64) and :device (:cpu)."
  (^Tensor [shape] (empty shape nil))
  (^Tensor [shape opts]
   (ops/create "empty" opts :float64 []
               #(Tensor/empty %1 %2 (args/sizes "empty" shape)))))

(defn full
  "Returns a tensor with one value throughout. Options: :dtype (as for `tensor`) and :device."
  (^Tensor [shape value] (full shape value nil))
  (^Tensor [shape value opts]
   (let [shape (args/sizes "full" shape)
         own-dtype (cond (boolean? value) :bool (integer? value) :int64 :else :float64)]
     (if (data/complex? value)
       (ops/create-by-parts "full" opts #(full shape (% value) %2))
       (ops/create "full" opts own-dtype []
                   (fn [^Device device ^DType dtype]
                     (ops/with-number "full" value (Tensor/full device dtype shape value))))))))

(defn zeros-like
  "Returns zeros with the shape, dtype and device of `x`."
  ^Tensor [x]
  (.zerosLike (data/coerce "zeros-like" x)))

(defn ones-like
  "Returns ones with the shape, dtype and device of `x`."
  ^Tensor [x]
  (.onesLike (data/coerce "ones-like" x)))

(defn empty-like
  "Returns `zeros-like`, since a tensor never changes."
  ^Tensor [x]
  (.emptyLike (data/coerce "empty-like" x)))

(defn full-like
  "Returns one value throughout, with the shape, dtype and device of `x`."
  ^Tensor [x value]
  (let [x (data/coerce "full-like" x)]
    (if (data/complex? value)
      (full (vec (.shape x)) value {:dtype (.dtype x) :device (.device x)})
      (ops/with-number "full-like" value (.fullLike x value)))))

(defn arange
  "Returns the numbers from `start` (0) by `step` (1), short of `stop`, like `range`.
  Options: :dtype (:int64 for integers, else :float64) and :device."
  {:arglists '([stop] [stop opts] [start stop] [start stop opts] [start stop step]
               [start stop step opts])}
  ^Tensor [& arguments]
  (let [[bounds [opts & extra]] (split-with number? arguments)
        [start stop step] (case (int (if extra 0 (count bounds)))
                            1 [0 (first bounds) 1]
                            2 [(first bounds) (second bounds) 1]
                            3 bounds
                            (args/expected "arange" "one to three numbers, then options" arguments))
        whole? (every? args/long-integer? bounds)]
    (ops/create "arange" opts (if whole? :int64 :float64) []
                (fn [^Device device ^DType dtype]
                  (if whole?
                    (Tensor/arange device dtype (long start) (long stop) (long step))
                    (Tensor/arange device dtype (double start) (double stop) (double step)))))))

(defn linspace
  "Returns `n` evenly spaced numbers from `start` to `stop`.
  Options: :endpoint (true), whether `stop` is among them; :dtype (:float64) and :device."
  (^Tensor [start stop n] (linspace start stop n nil))
  (^Tensor [start stop n opts]
   (if (some data/complex? [start stop])
     (let [[start stop] (map #(if (data/complex? %) % {:re % :im 0}) [start stop])]
       (ops/create-by-parts "linspace" opts #(linspace (% start) (% stop) n %2)))
     (ops/create "linspace" opts :float64 [:endpoint]
                 #(Tensor/linspace %1
                                   %2
                                   (args/real "linspace" start)
                                   (args/real "linspace" stop)
                                   (args/integer "linspace" n)
                                   (boolean (:endpoint opts true)))))))

(defn eye
  "Returns a matrix with ones on a diagonal. Options: :columns (as many as `rows`); :offset (0),
  which is positive above the main diagonal; :dtype (:float64) and :device."
  (^Tensor [rows] (eye rows nil))
  (^Tensor [rows opts]
   (ops/create "eye" opts :float64 [:columns :offset]
               #(Tensor/eye %1
                            %2
                            (args/integer "eye" rows)
                            (args/integer "eye" (or (:columns opts) rows))
                            (args/integer "eye" (or (:offset opts) 0))))))

(defn meshgrid
  "Returns a vector of coordinate grids, as views. The option :indexing is :xy (the default), with
  the first of the `vectors` along the columns, or :ij, with vector i along axis i."
  ([vectors] (meshgrid vectors nil))
  ([vectors opts]
   (let [indexing (or (:indexing (args/options "meshgrid" opts [:indexing])) :xy)
         vectors (data/tensor-array "meshgrid" (data/tensor-list "meshgrid" vectors))]
     (vec (if (args/choice "meshgrid" {:xy true :ij false} indexing)
            (Tensor/meshgrid vectors)
            (Tensor/meshgridIj vectors))))))

(defn diag
  "Returns the square matrix with a vector on a diagonal, or a view of that diagonal of a matrix.
  Options: :offset (0), which is positive above the main one."
  (^Tensor [x] (diag x nil))
  (^Tensor [x opts] (.diag (data/coerce "diag" x) (args/offset "diag" opts))))

(defn tril
  "Returns the matrices in the last two axes with zeros above a diagonal.
  Options: :offset (0), which is positive above the main diagonal."
  (^Tensor [x] (tril x nil))
  (^Tensor [x opts]
   (.tril (data/coerce "tril" x) (args/offset "tril" opts))))

(defn triu
  "Returns the matrices in the last two axes with zeros below a diagonal.
  Options: :offset (0), which is positive above the main diagonal."
  (^Tensor [x] (triu x nil))
  (^Tensor [x opts]
   (.triu (data/coerce "triu" x) (args/offset "triu" opts))))

(defn one-hot
  "Returns integer `labels` with a new last axis of size `classes`, which holds 1 at the label and
  0 elsewhere. Options: :dtype (:float64)."
  (^Tensor [labels classes] (one-hot labels classes nil))
  (^Tensor [labels classes opts]
   (let [{:keys [dtype]} (args/options "one-hot" opts [:dtype])]
     (.oneHot (data/coerce "one-hot" labels)
              (args/integer "one-hot" classes)
              (args/dtype "one-hot" (or dtype :float64))))))

;;; Filling in place

(defn builder
  "Returns CPU zeros to be filled by `set-at!` and `put!`, and frozen by `build!`. A builder
  belongs to no scope, and is for one thread at a time. Options: :dtype (:float64)."
  (^TensorBuilder [shape] (builder shape nil))
  (^TensorBuilder [shape opts]
   (let [{:keys [dtype]} (args/options "builder" opts [:dtype])]
     (args/loading
      (Tensor/builder (args/dtype "builder" (or dtype :float64)) (args/sizes "builder" shape))))))

(defn- as-builder
  ^TensorBuilder [op value]
  (args/instance op TensorBuilder "a builder" value))

(defn set-at!
  "Sets the element at `position`, a vector with an integer for each axis. Returns the builder."
  ^TensorBuilder [builder position value]
  (let [position (args/sizes "set-at!" position)]
    (ops/with-number "set-at!" value (.set (as-builder "set-at!" builder) position value))))

(defn put!
  "Writes the elements of `values`, converted as by `astype`, from the row-major position `start`
  on. Returns the builder."
  ^TensorBuilder [builder start values]
  (.put (as-builder "put!" builder) (args/integer "put!" start) (data/coerce "put!" values)))

(defn build!
  "Returns the builder's tensor, without copying it, and closes the builder."
  ^Tensor [builder]
  (.build (as-builder "build!" builder)))

;;; Random tensors

(defn rng
  "Returns a source of random tensors, which is safe to share between threads. The same calls in
  the same order give the same tensors on any device. They are not NumPy's, nor for cryptography."
  ^TensorRandom [seed]
  (TensorRandom/seeded (args/integer "rng" seed)))

(defn- on-device
  ^TensorRandom [op rng opts known]
  (let [{:keys [device]} (args/options op opts known)
        rng ^TensorRandom (args/instance op TensorRandom "a source from rng" rng)]
    (load!)
    (if device (.on rng (args/device op device)) rng)))

(defn uniform
  "Returns floats spread evenly from 0 up to, but not including, 1.
  Options: :dtype (:float64) and :device."
  (^Tensor [rng shape] (uniform rng shape nil))
  (^Tensor [rng shape opts]
   (.uniform (on-device "uniform" rng opts [:dtype :device])
             (args/dtype "uniform" (or (:dtype opts) :float64))
             (args/sizes "uniform" shape))))

(defn normal
  "Returns floats from the normal distribution with mean 0 and variance 1.
  Options: :dtype (:float64) and :device."
  (^Tensor [rng shape] (normal rng shape nil))
  (^Tensor [rng shape opts]
   (.normal (on-device "normal" rng opts [:dtype :device])
            (args/dtype "normal" (or (:dtype opts) :float64))
            (args/sizes "normal" shape))))

(defn integers
  "Returns integers spread evenly from `low` up to, but not including, `high`.
  Options: :dtype (:int64) and :device."
  (^Tensor [rng shape low high] (integers rng shape low high nil))
  (^Tensor [rng shape low high opts]
   (.integers (on-device "integers" rng opts [:dtype :device])
              (args/dtype "integers" (or (:dtype opts) :int64))
              (args/sizes "integers" shape)
              (args/integer "integers" low)
              (args/integer "integers" high))))

(defn permutation
  "Returns the :int64 numbers from 0 up to `n`, shuffled. Options: :device."
  (^Tensor [rng n] (permutation rng n nil))
  (^Tensor [rng n opts]
   (.permutation (on-device "permutation" rng opts [:device]) (args/integer "permutation" n))))

;;; Elementwise, on one tensor

(defn abs
  "Returns the absolute values."
  ^Tensor [x]
  (.abs (data/coerce "abs" x)))

(defn negative
  "Returns each element negated."
  ^Tensor [x]
  (.negative (data/coerce "negative" x)))

(defn positive
  "Returns the same values."
  ^Tensor [x]
  (.positive (data/coerce "positive" x)))

(defn sign
  "Returns -1, 0 or 1 by the sign, and NaN for NaN."
  ^Tensor [x]
  (.sign (data/coerce "sign" x)))

(defn signbit
  "Returns whether the sign bit is set, as it is for -0.0."
  ^Tensor [x]
  (.signbit (data/coerce "signbit" x)))

(defn square
  "Returns each element times itself."
  ^Tensor [x]
  (.square (data/coerce "square" x)))

(defn sqrt
  "Returns the square roots."
  ^Tensor [x]
  (.sqrt (data/coerce "sqrt" x)))

(defn reciprocal
  "Returns 1 divided by each element, in :float64 for integers."
  ^Tensor [x]
  (.reciprocal (data/coerce "reciprocal" x)))

(defn ceil
  "Returns the least whole numbers that are not less."
  ^Tensor [x]
  (.ceil (data/coerce "ceil" x)))

(defn floor
  "Returns the greatest whole numbers that are not greater."
  ^Tensor [x]
  (.floor (data/coerce "floor" x)))

(defn round
  "Returns the nearest whole numbers, with ties to even.
  Options: :decimals (0), the places to keep; -2 rounds to hundreds."
  (^Tensor [x] (.round (data/coerce "round" x)))
  (^Tensor [x opts]
   (let [decimals (args/integer "round" (or (:decimals (args/options "round" opts [:decimals])) 0))]
     (.round (data/coerce "round" x) (int (core/max -1000 (core/min decimals 1000)))))))

(defn trunc
  "Returns the whole parts, rounded toward zero."
  ^Tensor [x]
  (.trunc (data/coerce "trunc" x)))

(defn exp
  "Returns e to the power of each element."
  ^Tensor [x]
  (.exp (data/coerce "exp" x)))

(defn expm1
  "Returns `exp(x) - 1`, accurate near zero."
  ^Tensor [x]
  (.expm1 (data/coerce "expm1" x)))

(defn log
  "Returns the natural logarithms."
  ^Tensor [x]
  (.log (data/coerce "log" x)))

(defn log1p
  "Returns `log(1 + x)`, accurate near zero."
  ^Tensor [x]
  (.log1p (data/coerce "log1p" x)))

(defn log2
  "Returns the logarithms to base 2."
  ^Tensor [x]
  (.log2 (data/coerce "log2" x)))

(defn log10
  "Returns the logarithms to base 10."
  ^Tensor [x]
  (.log10 (data/coerce "log10" x)))

(defn sin
  "Returns the sines of angles in radians."
  ^Tensor [x]
  (.sin (data/coerce "sin" x)))

(defn cos
  "Returns the cosines of angles in radians."
  ^Tensor [x]
  (.cos (data/coerce "cos" x)))

(defn tan
  "Returns the tangents of angles in radians."
  ^Tensor [x]
  (.tan (data/coerce "tan" x)))

(defn asin
  "Returns the inverse sines, in radians."
  ^Tensor [x]
  (.asin (data/coerce "asin" x)))

(defn acos
  "Returns the inverse cosines, in radians."
  ^Tensor [x]
  (.acos (data/coerce "acos" x)))

(defn atan
  "Returns the inverse tangents, in radians."
  ^Tensor [x]
  (.atan (data/coerce "atan" x)))

(defn sinh
  "Returns the hyperbolic sines."
  ^Tensor [x]
  (.sinh (data/coerce "sinh" x)))

(defn cosh
  "Returns the hyperbolic cosines."
  ^Tensor [x]
  (.cosh (data/coerce "cosh" x)))

(defn tanh
  "Returns the hyperbolic tangents."
  ^Tensor [x]
  (.tanh (data/coerce "tanh" x)))

(defn asinh
  "Returns the inverse hyperbolic sines."
  ^Tensor [x]
  (.asinh (data/coerce "asinh" x)))

(defn acosh
  "Returns the inverse hyperbolic cosines."
  ^Tensor [x]
  (.acosh (data/coerce "acosh" x)))

(defn atanh
  "Returns the inverse hyperbolic tangents."
  ^Tensor [x]
  (.atanh (data/coerce "atanh" x)))

(defn erf
  "Returns the error function of each element."
  ^Tensor [x]
  (.erf (data/coerce "erf" x)))

(defn isfinite
  "Returns whether each element is neither infinite nor NaN."
  ^Tensor [x]
  (.isfinite (data/coerce "isfinite" x)))

(defn isinf
  "Returns whether each element is infinite."
  ^Tensor [x]
  (.isinf (data/coerce "isinf" x)))

(defn isnan
  "Returns whether each element is NaN."
  ^Tensor [x]
  (.isnan (data/coerce "isnan" x)))

(defn logical-not
  "Returns whether each element is zero, or false."
  ^Tensor [x]
  (.logicalNot (data/coerce "logical-not" x)))

(defn bitwise-invert
  "Returns each bit flipped, for integers and :bool."
  ^Tensor [x]
  (.bitwiseInvert (data/coerce "bitwise-invert" x)))

;;; Arithmetic. Operands broadcast, and a number may stand on either side.

(defn add
  "Returns the elementwise sum. A number never widens a tensor of its own kind."
  (^Tensor [] (tensor 0))
  (^Tensor [x] (tensor x))
  (^Tensor [x y] (ops/on-numbers "add" add x y))
  (^Tensor [x y & more] (ops/fold "add" add x y more)))

(defn subtract
  "Returns `x` minus each of the others, elementwise; or, alone, its negative."
  (^Tensor [x] (negative x))
  (^Tensor [x y] (ops/on-numbers "subtract" subtract x y))
  (^Tensor [x y & more] (ops/fold "subtract" subtract x y more)))

(defn multiply
  "Returns the elementwise product. For the matrix product, see `matmul`."
  (^Tensor [] (tensor 1))
  (^Tensor [x] (tensor x))
  (^Tensor [x y] (ops/on-numbers "multiply" multiply x y))
  (^Tensor [x y & more] (ops/fold "multiply" multiply x y more)))

(defn divide
  "Returns `x` divided by each of the others, elementwise; or, alone, its reciprocal.
  Integers give :float64."
  (^Tensor [x] (reciprocal x))
  (^Tensor [x y]
   ;; As an integer, a dividend would have to fit the divisor's dtype.
   (let [x (if (integer? x) (double x) x)]
     (ops/on-numbers "divide" divide x y)))
  (^Tensor [x y & more] (ops/fold "divide" divide (if (integer? x) (double x) x) y more)))

(defn maximum
  "Returns the greatest of the operands at each position, or NaN if one is."
  (^Tensor [x] (tensor x))
  (^Tensor [x y] (ops/on-numbers "maximum" maximum x y))
  (^Tensor [x y & more] (ops/fold "maximum" maximum x y more)))

(defn minimum
  "Returns the least of the operands at each position, or NaN if one is."
  (^Tensor [x] (tensor x))
  (^Tensor [x y] (ops/on-numbers "minimum" minimum x y))
  (^Tensor [x y & more] (ops/fold "minimum" minimum x y more)))

(defn +
  "The same as `add`."
  (^Tensor [] (add))
  (^Tensor [x] (add x))
  (^Tensor [x y] (add x y))
  (^Tensor [x y & more] (apply add x y more)))

(defn -
  "The same as `subtract`."
  (^Tensor [x] (subtract x))
  (^Tensor [x y] (subtract x y))
  (^Tensor [x y & more] (apply subtract x y more)))

(defn *
  "The same as `multiply`."
  (^Tensor [] (multiply))
  (^Tensor [x] (multiply x))
  (^Tensor [x y] (multiply x y))
  (^Tensor [x y & more] (apply multiply x y more)))

(defn /
  "The same as `divide`."
  (^Tensor [x] (divide x))
  (^Tensor [x y] (divide x y))
  (^Tensor [x y & more] (apply divide x y more)))

(defn floor-divide
  "Returns the quotient rounded down, which is 0 for an integer divided by 0."
  ^Tensor [x y]
  (ops/on-numbers "floor-divide" floorDivide x y))

(defn remainder
  "Returns what `floor-divide` leaves, with the sign of `y`."
  ^Tensor [x y]
  (ops/on-numbers "remainder" remainder x y))

(defn pow
  "Returns `x` to the power of `y`, which for integers must not be negative."
  ^Tensor [x y]
  (ops/on-numbers "pow" pow x y))

(defn atan2
  "Returns the angle of each point, in radians."
  ^Tensor [y x]
  (ops/on-tensors "atan2" atan2 y x))

(defn hypot
  "Returns `sqrt(x * x + y * y)`, without overflow on the way."
  ^Tensor [x y]
  (ops/on-tensors "hypot" hypot x y))

(defn copysign
  "Returns the magnitudes of `x` with the signs of `y`."
  ^Tensor [x y]
  (ops/on-tensors "copysign" copysign x y))

(defn logaddexp
  "Returns `log(exp(x) + exp(y))`, without overflow on the way."
  ^Tensor [x y]
  (ops/on-tensors "logaddexp" logaddexp x y))

(defn nextafter
  "Returns the next float after each element of `x` in the direction of `y`."
  ^Tensor [x y]
  (ops/on-tensors "nextafter" nextafter x y))

;;; Comparisons and logic

(defn equal
  "Returns where `x` equals `y`, as :bool. Any tensor counts as true, so for `if` or `is` see
  `array-equal?` and `tenon.test/difference`."
  ^Tensor [x y]
  (ops/comparison "equal" equal equal x y))

(defn not-equal
  "Returns where `x` differs from `y`, as :bool."
  ^Tensor [x y]
  (ops/comparison "not-equal" notEqual notEqual x y))

(defn less
  "Returns where `x` is less than `y`, as :bool."
  ^Tensor [x y]
  (ops/comparison "less" less greater x y))

(defn less-equal
  "Returns where `x` is at most `y`, as :bool."
  ^Tensor [x y]
  (ops/comparison "less-equal" lessEqual greaterEqual x y))

(defn greater
  "Returns where `x` is greater than `y`, as :bool."
  ^Tensor [x y]
  (ops/comparison "greater" greater less x y))

(defn greater-equal
  "Returns where `x` is at least `y`, as :bool."
  ^Tensor [x y]
  (ops/comparison "greater-equal" greaterEqual lessEqual x y))

(defn <
  "Returns where each operand is less than the next, as :bool."
  ^Tensor [x y & more]
  (ops/chain less (list* x y more)))

(defn <=
  "Returns where each operand is at most the next, as :bool."
  ^Tensor [x y & more]
  (ops/chain less-equal (list* x y more)))

(defn >
  "Returns where each operand is greater than the next, as :bool."
  ^Tensor [x y & more]
  (ops/chain greater (list* x y more)))

(defn >=
  "Returns where each operand is at least the next, as :bool."
  ^Tensor [x y & more]
  (ops/chain greater-equal (list* x y more)))

(defn logical-and
  "Returns where all the operands are other than zero."
  (^Tensor [x y] (ops/on-tensors "logical-and" logicalAnd x y))
  (^Tensor [x y & more] (ops/fold "logical-and" logical-and x y more)))

(defn logical-or
  "Returns where any operand is other than zero."
  (^Tensor [x y] (ops/on-tensors "logical-or" logicalOr x y))
  (^Tensor [x y & more] (ops/fold "logical-or" logical-or x y more)))

(defn logical-xor
  "Returns where just one is other than zero."
  ^Tensor [x y]
  (ops/on-tensors "logical-xor" logicalXor x y))

(defn bitwise-and
  "Returns the bits that are set in both."
  ^Tensor [x y]
  (ops/on-tensors "bitwise-and" bitwiseAnd x y))

(defn bitwise-or
  "Returns the bits that are set in either."
  ^Tensor [x y]
  (ops/on-tensors "bitwise-or" bitwiseOr x y))

(defn bitwise-xor
  "Returns the bits that are set in just one."
  ^Tensor [x y]
  (ops/on-tensors "bitwise-xor" bitwiseXor x y))

(defn bitwise-left-shift
  "Returns `x` shifted left by `n` bits; the whole width or more gives 0."
  ^Tensor [x n]
  (ops/on-tensors "bitwise-left-shift" bitwiseLeftShift x n))

(defn bitwise-right-shift
  "Returns `x` shifted right by `n` bits, with its sign kept."
  ^Tensor [x n]
  (ops/on-tensors "bitwise-right-shift" bitwiseRightShift x n))

(defn where
  "Returns `then` where `condition` is other than zero, and `else` elsewhere."
  ^Tensor [condition then else]
  (let [condition (data/coerce "where" condition)
        [then else] (if (some tensor? [then else])
                      (data/together "where" [then else])
                      (map #(tensor % {:device condition}) [then else]))]
    (.where condition ^Tensor then ^Tensor else)))

(defn clip
  "Limits the elements to a range. A nil bound is no bound, and NaN stays."
  ^Tensor [x low high]
  (let [x (data/coerce "clip" x)]
    (cond
      (and (int? low) (int? high)) (.clip x (long low) (long high))
      (and (float? low) (float? high)) (.clip x (double low) (double high))
      :else (.clip x (data/optional "clip" x low) (data/optional "clip" x high)))))

(defn- tolerances [op opts]
  (let [{:keys [rtol atol]} (args/options op opts [:rtol :atol])]
    [(args/real op (or rtol 1e-5)) (args/real op (or atol 1e-8))]))

(defn is-close
  "Returns where `|x - y| <= atol + rtol * |y|`, as :bool. NaN is close to nothing. For a boolean,
  see `all-close?`. Options: :rtol (1e-5) and :atol (1e-8)."
  (^Tensor [x y] (is-close x y nil))
  (^Tensor [x y opts]
   (let [[rtol atol] (tolerances "is-close" opts)]
     (ops/on-tensors "is-close" isClose x y rtol atol))))

(defn all-close?
  "Returns whether `is-close`, with the same options, holds for all elements. Shapes broadcast.
  In a test, `tenon.test/difference` also checks them, and names the first difference."
  ([x y] (all-close? x y nil))
  ([x y opts]
   (let [[rtol atol] (tolerances "all-close?" opts)]
     (ops/on-tensors "all-close?" allClose x y rtol atol))))

(defn all?
  "Returns whether every value is other than zero, as a boolean."
  [x]
  (with-open [answer (.all (data/coerce "all?" x))]
    (.booleanValue answer)))

(defn any?
  "Returns whether any value is other than zero, as a boolean."
  [x]
  (with-open [answer (.any (data/coerce "any?" x))]
    (.booleanValue answer)))

(defn array-equal?
  "Returns whether the shapes and all the values are equal. NaN equals nothing.
  Clojure's `=` compares tensors by identity."
  [x y]
  (ops/on-tensors "array-equal?" arrayEqual x y))

;;; Views, which share storage

(defn reshape
  "Returns the elements in another shape, of which one size may be -1. Copies if it must."
  ^Tensor [x shape]
  (.reshape (data/coerce "reshape" x) (args/sizes "reshape" shape)))

(defn flatten
  "Returns the elements on one axis. Copies if it must."
  ^Tensor [x]
  (.flatten (data/coerce "flatten" x)))

(defn transpose
  "Returns a view with the axes in reverse order."
  ^Tensor [x]
  (.transpose (data/coerce "transpose" x)))

(defn permute-dims
  "Returns a view whose axis i is the axis of `x` that `axes` has at i."
  ^Tensor [x axes]
  (.permuteDims (data/coerce "permute-dims" x) (args/axis-list "permute-dims" axes)))

(defn matrix-transpose
  "Returns a view with the last two axes swapped."
  ^Tensor [x]
  (.matrixTranspose (data/coerce "matrix-transpose" x)))

(defn moveaxis
  "Returns a view with one axis moved, or a vector of them, and the others in their order."
  ^Tensor [x source destination]
  (.moveaxis (data/coerce "moveaxis" x)
             (args/axis-list "moveaxis" source)
             (args/axis-list "moveaxis" destination)))

(defn expand-dims
  "Returns a view with a new axis of size 1. The option :axis (0) is its position in the result,
  or a vector of several."
  (^Tensor [x] (expand-dims x nil))
  (^Tensor [x opts]
   (let [{:keys [axis]} (args/options "expand-dims" opts [:axis])]
     (.expandDims (data/coerce "expand-dims" x) (args/axis-list "expand-dims" (or axis 0))))))

(defn squeeze
  "Returns a view without its axes of size 1, or without those in the option :axis."
  (^Tensor [x] (squeeze x nil))
  (^Tensor [x opts]
   (if-let [axis (:axis (args/options "squeeze" opts [:axis]))]
     (.squeeze (data/coerce "squeeze" x) (args/axis-list "squeeze" axis))
     (.squeeze (data/coerce "squeeze" x)))))

(defn flip
  "Returns a view with every axis reversed, or those in the option :axis."
  (^Tensor [x] (flip x nil))
  (^Tensor [x opts]
   (if-let [axis (:axis (args/options "flip" opts [:axis]))]
     (.flip (data/coerce "flip" x) (args/axis-list "flip" axis))
     (.flip (data/coerce "flip" x)))))

(defn broadcast-to
  "Returns a view that repeats `x` to fill a shape."
  ^Tensor [x shape]
  (.broadcastTo (data/coerce "broadcast-to" x) (args/sizes "broadcast-to" shape)))

(defn broadcast-arrays
  "Returns a vector of views of the tensors, all in the shape to which they broadcast."
  [& tensors]
  (vec (args/loading (Tensor/broadcastArrays (data/tensor-array "broadcast-arrays" tensors)))))

(defn broadcast-shapes
  "Returns the shape to which these shapes broadcast."
  [& shapes]
  (let [shapes (map #(args/sizes "broadcast-shapes" %) shapes)]
    (into [] (args/loading (Tensor/broadcastShapes (into-array (class (long-array 0)) shapes))))))

(defn unstack
  "Returns a vector of views, one for each position of an axis and without that axis.
  Options: :axis (0)."
  ([x] (unstack x nil))
  ([x opts]
   (vec (.unstack (data/coerce "unstack" x) (args/axis-option "unstack" opts 0)))))

(defn split
  "Returns a vector of views of an axis: that many equal parts for an integer, and for a vector the
  parts before, between and after its positions. For batches, see `split-by-size`.
  Options: :axis (0)."
  ([x parts-or-cuts] (split x parts-or-cuts nil))
  ([x parts-or-cuts opts]
   (let [x (data/coerce "split" x)
         axis (int (args/axis-option "split" opts 0))]
     (when (and (pos-int? parts-or-cuts) (pos? (rem (.size x axis) parts-or-cuts)))
       (args/refuse "split" "an axis of size " (.size x axis) " has no " parts-or-cuts
                    " equal parts; for batches of that size, see split-by-size"))
     (vec (if (number? parts-or-cuts)
            (.split x (args/integer "split" parts-or-cuts) axis)
            (.split x (args/sizes "split" parts-or-cuts) axis))))))

(defn split-by-size
  "Returns a vector of views of an axis, in batches of `size` positions. The last has the rest.
  Options: :axis (0)."
  ([x size] (split-by-size x size nil))
  ([x size opts]
   (vec (.splitBySize (data/coerce "split-by-size" x)
                      (args/integer "split-by-size" size)
                      (int (args/axis-option "split-by-size" opts 0))))))

;;; Joining and repeating

(defn concat
  "Joins a sequence of tensors along an axis that they have. Options: :axis (0)."
  (^Tensor [tensors] (concat tensors nil))
  (^Tensor [tensors opts]
   (Tensor/concat (data/tensor-list "concat" tensors) (args/axis-option "concat" opts 0))))

(defn stack
  "Joins a sequence of tensors of one shape along a new axis. Options: :axis (0)."
  (^Tensor [tensors] (stack tensors nil))
  (^Tensor [tensors opts]
   (Tensor/stack (data/tensor-list "stack" tensors) (args/axis-option "stack" opts 0))))

(defn tile
  "Repeats the whole tensor along each of its last axes, as often as the vector `counts` says."
  ^Tensor [x counts]
  (.tile (data/coerce "tile" x) (args/sizes "tile" counts)))

(defn repeat
  "Repeats each element in a row. `counts` is one integer, or has one for each element.
  With the option :axis, repeats the positions of that axis; without, the result has one axis."
  (^Tensor [x counts] (repeat x counts nil))
  (^Tensor [x counts opts]
   (let [axis (int (args/axis-option "repeat" opts 0))]
     (with-open [source (if (:axis opts) (tensor x) (flatten x))]
       (if (number? counts)
         (.repeat source (args/integer "repeat" counts) axis)
         (.repeat source (data/beside "repeat" source counts) axis))))))

(defn roll
  "Shifts the elements; those that fall off the end come in at the start. Without the option :axis
  they move in row-major order. It may be a vector, and so may `shift`."
  (^Tensor [x shift] (roll x shift nil))
  (^Tensor [x shift opts]
   (let [{:keys [axis]} (args/options "roll" opts [:axis])]
     (.roll (data/coerce "roll" x)
            (args/sizes "roll" shift)
            (args/axis-list "roll" (or axis []))))))

(defn pad
  "Extends the axes at their ends. `widths` has a [before after] pair for each axis, or is one
  such pair, or one integer, for all. Options:

  * :mode   :constant (the default), :edge, :reflect, :symmetric or :wrap, as in NumPy
  * :value  the constant (0)"
  (^Tensor [x widths] (pad x widths nil))
  (^Tensor [x widths opts]
   (let [{:keys [mode value]} (args/options "pad" opts [:mode :value])
         pairs (cond
                 (number? widths) [[widths widths]]
                 (every? number? (args/items widths)) [widths]
                 :else (args/items widths))
         _ (when (not-every? #(= 2 (count (args/items %))) pairs)
             (args/expected "pad" "[before after] pairs as its widths" widths))
         padding (Padding/of (args/sizes "pad" (mapcat seq pairs)))
         value (or value 0)
         modes {:constant (ops/with-number "pad" value (.constant padding value))
                :edge (.edge padding)
                :reflect (.reflect padding)
                :symmetric (.symmetric padding)
                :wrap (.wrap padding)}]
     (.pad (data/coerce "pad" x) (args/choice "pad" modes (or mode :constant))))))

;;; Indexing

(defn get
  "Returns NumPy's `x[indices]`: a view, unless a tensor is among the indices. Each is one of:

  * 2            one position, whose axis leaves the result
  * [1 3]        a slice, without its stop; nil leaves an end open, as in [1 nil]
  * [nil nil -1] a slice with a step
  * :all         a whole axis
  * :...         all the axes that the other indices leave over
  * :new-axis    a new axis of size 1
  * a tensor     the positions in it, or those where a :bool mask is true

  So [0 2] is the positions 0 and 1. For the positions 0 and 2, see `take`, or give a tensor on the
  device of `x`: `(get x :all (tensor [0 2] {:device x}))`."
  ^Tensor [x & indices]
  (mutable/of-either "get" x get (args/indices "get" indices)))

(defn slice
  "Returns a view of one axis from `start` up to `stop`."
  ^Tensor [x axis start stop]
  (.slice (data/coerce "slice" x)
          (args/axis "slice" axis)
          (args/integer "slice" start)
          (args/integer "slice" stop)))

(defn set
  "Returns a copy after NumPy's `x[indices] = values`; see `get` for the indices. The values
  broadcast and take the dtype of `x`; a number that it can't hold is an error, as for `full`.
  A tensor or an array converts as by `astype`. Where a position repeats, the last wins."
  ^Tensor [x values & indices]
  (let [x (data/coerce "set" x)]
    (ops/with-values "set" x values #(.set x % (args/indices "set" indices)))))

(defn scatter-add
  "Like `set`, but adds the values. Where a position repeats, all are added."
  ^Tensor [x values & indices]
  (let [x (data/coerce "scatter-add" x)]
    (ops/with-values "scatter-add" x values
      #(.scatterAdd x % (args/indices "scatter-add" indices)))))

(defn take
  "Returns the elements at these row-major positions, in the shape of `indices`. With the option
  :axis, returns these positions of that axis."
  (^Tensor [x indices] (take x indices nil))
  (^Tensor [x indices opts]
   ;; The order of clojure.core's take. A number has no position but 0.
   (when (and (number? x)
              (tensor? indices)
              (not (and (isdtype? indices :integral) (every? #{0 -1} (->array indices)))))
     (args/refuse "take" "needs the tensor first, and then the positions; for the first " x
                  " rows, see slice"))
   (let [x (data/coerce "take" x)
         indices (data/positions "take" x indices)]
     (if-let [axis (:axis (args/options "take" opts [:axis]))]
       (.take x indices (args/axis "take" axis))
       (.take x indices)))))

(defn take-along-axis
  "Picks along an axis with `indices` of the same rank, such as those of `argsort`.
  Options: :axis (-1)."
  (^Tensor [x indices] (take-along-axis x indices nil))
  (^Tensor [x indices opts]
   (let [x (data/coerce "take-along-axis" x)]
     (.takeAlongAxis x
                     (data/positions "take-along-axis" x indices)
                     (args/axis-option "take-along-axis" opts -1)))))

(defn nonzero
  "Returns a vector with, for each axis, the :int64 positions of the elements that are not zero."
  [x]
  (vec (.nonzero (data/coerce "nonzero" x))))

;;; Reductions

(defn sum
  "Returns the sum; integers widen to 64 bits.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (sum x nil))
  (^Tensor [x opts] (.sum (data/coerce "sum" x) (args/axes "sum" opts))))

(defn prod
  "Returns the product; integers widen to 64 bits.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (prod x nil))
  (^Tensor [x opts] (.prod (data/coerce "prod" x) (args/axes "prod" opts))))

(defn mean
  "Returns the mean; integers give :float64.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (mean x nil))
  (^Tensor [x opts] (.mean (data/coerce "mean" x) (args/axes "mean" opts))))

(defn max
  "Returns the greatest value, or NaN if there is one. For several tensors, see `maximum`.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (max x nil))
  (^Tensor [x opts] (.max (data/coerce "max" x) (args/axes "max" opts))))

(defn min
  "Returns the least value, or NaN if there is one. For several tensors, see `minimum`.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (min x nil))
  (^Tensor [x opts] (.min (data/coerce "min" x) (args/axes "min" opts))))

(defn argmax
  "Returns the row-major position of the first greatest value.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (argmax x nil))
  (^Tensor [x opts] (.argmax (data/coerce "argmax" x) (args/axes "argmax" opts))))

(defn argmin
  "Returns the row-major position of the first least value.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (argmin x nil))
  (^Tensor [x opts] (.argmin (data/coerce "argmin" x) (args/axes "argmin" opts))))

(defn all
  "Returns whether every value is other than zero, as a :bool tensor. For a boolean, see `all?`.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (all x nil))
  (^Tensor [x opts] (.all (data/coerce "all" x) (args/axes "all" opts))))

(defn any
  "Returns whether any value is other than zero, as a :bool tensor. For a boolean, see `any?`.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (any x nil))
  (^Tensor [x opts] (.any (data/coerce "any" x) (args/axes "any" opts))))

(defn count-nonzero
  "Returns the number of values other than zero.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (count-nonzero x nil))
  (^Tensor [x opts]
   (.countNonzero (data/coerce "count-nonzero" x) (args/axes "count-nonzero" opts))))

(defn log-sum-exp
  "Returns `log(sum(exp(x)))`, without overflow on the way.
  Options: :axis, an integer or a vector (all); :keep-dims, which leaves them with size 1."
  (^Tensor [x] (log-sum-exp x nil))
  (^Tensor [x opts] (.logSumExp (data/coerce "log-sum-exp" x) (args/axes "log-sum-exp" opts))))

(defn var
  "Returns the variance. Options: :axis and :keep-dims, as for `sum`; :correction (0),
  which is taken from the number of values: 1 for a sample."
  (^Tensor [x] (tenon.core/var x nil))
  (^Tensor [x opts]
   (.var (data/coerce "var" x)
         (args/axes "var" opts :correction)
         (args/real "var" (or (:correction opts) 0)))))

(defn std
  "Returns the standard deviation. Options: :axis and :keep-dims, as for `sum`; :correction (0),
  which is taken from the number of values: 1 for a sample."
  (^Tensor [x] (std x nil))
  (^Tensor [x opts]
   (.std (data/coerce "std" x)
         (args/axes "std" opts :correction)
         (args/real "std" (or (:correction opts) 0)))))

(defn quantile
  "Returns a quantile, interpolated linearly: 0.5 is the median. A vector of them gives a new first
  axis, and sorts once. Options: :axis and :keep-dims, as for `sum`."
  (^Tensor [x q] (quantile x q nil))
  (^Tensor [x q opts]
   (let [x (data/coerce "quantile" x)
         axes (args/axes "quantile" opts)]
     (if (number? q)
       (.quantile x (args/real "quantile" q) axes)
       (.quantile x (args/reals "quantile" q) axes)))))

(defn- running-axis [op ^Tensor x opts]
  (let [axis (args/axis-option op opts 0 :include-initial)]
    (when (and (nil? (:axis opts)) (core/> (.ndim x) 1))
      (args/refuse op "needs the option :axis for the shape " (shape x)))
    axis))

(defn cumulative-sum
  "Returns the running sums; integers widen to 64 bits. Options: :axis, which is needed unless
  there is just one; :include-initial, which puts a 0 first."
  (^Tensor [x] (cumulative-sum x nil))
  (^Tensor [x opts]
   (let [x (data/coerce "cumulative-sum" x)]
     (.cumulativeSum x
                     (running-axis "cumulative-sum" x opts)
                     (boolean (:include-initial opts))))))

(defn cumulative-prod
  "Returns the running products; integers widen to 64 bits. Options: :axis, which is needed unless
  there is just one; :include-initial, which puts a 1 first."
  (^Tensor [x] (cumulative-prod x nil))
  (^Tensor [x opts]
   (let [x (data/coerce "cumulative-prod" x)]
     (.cumulativeProd x
                      (running-axis "cumulative-prod" x opts)
                      (boolean (:include-initial opts))))))

(defn diff
  "Returns the differences of neighbours. Options: :axis (-1); :n (1), how often to take them."
  (^Tensor [x] (diff x nil))
  (^Tensor [x opts]
   (.diff (data/coerce "diff" x)
          (args/axis-option "diff" opts -1 :n)
          (args/integer "diff" (or (:n opts) 1)))))

;;; Statistics that pass over NaN

(defn nansum
  "Returns the sum of the values that are not NaN.
  Options: :axis and :keep-dims, as for `sum`."
  (^Tensor [x] (nansum x nil))
  (^Tensor [x opts] (.nansum (data/coerce "nansum" x) (args/axes "nansum" opts))))

(defn nanmean
  "Returns the mean of the values that are not NaN, or NaN where there are none.
  Options: :axis and :keep-dims, as for `sum`."
  (^Tensor [x] (nanmean x nil))
  (^Tensor [x opts] (.nanmean (data/coerce "nanmean" x) (args/axes "nanmean" opts))))

(defn nanmax
  "Returns the greatest value that is not NaN, or NaN where there is none.
  Options: :axis and :keep-dims, as for `sum`."
  (^Tensor [x] (nanmax x nil))
  (^Tensor [x opts] (.nanmax (data/coerce "nanmax" x) (args/axes "nanmax" opts))))

(defn nanmin
  "Returns the least value that is not NaN, or NaN where there is none.
  Options: :axis and :keep-dims, as for `sum`."
  (^Tensor [x] (nanmin x nil))
  (^Tensor [x opts] (.nanmin (data/coerce "nanmin" x) (args/axes "nanmin" opts))))

(defn nanvar
  "Returns the variance of the values that are not NaN. The options are those of `var`."
  (^Tensor [x] (nanvar x nil))
  (^Tensor [x opts]
   (.nanvar (data/coerce "nanvar" x)
            (args/axes "nanvar" opts :correction)
            (args/real "nanvar" (or (:correction opts) 0)))))

(defn nanstd
  "Returns the standard deviation of the values that are not NaN. The options are those of `std`."
  (^Tensor [x] (nanstd x nil))
  (^Tensor [x opts]
   (.nanstd (data/coerce "nanstd" x)
            (args/axes "nanstd" opts :correction)
            (args/real "nanstd" (or (:correction opts) 0)))))

(defn nanquantile
  "As `quantile`, of the values that are not NaN. It is NaN where there are none."
  (^Tensor [x q] (nanquantile x q nil))
  (^Tensor [x q opts]
   (let [x (data/coerce "nanquantile" x)
         axes (args/axes "nanquantile" opts)]
     (if (number? q)
       (.nanquantile x (args/real "nanquantile" q) axes)
       (.nanquantile x (args/reals "nanquantile" q) axes)))))

(defn nan-to-num
  "Returns numbers in place of NaN and the infinities. Options: :nan (0); :posinf and :neginf, by
  default the greatest and the least finite values of the dtype."
  (^Tensor [x] (nan-to-num x nil))
  (^Tensor [x opts]
   (let [op "nan-to-num"
         {:keys [nan posinf neginf]} (args/options op opts [:nan :posinf :neginf])
         x (data/coerce op x)
         limits (when (data/inexact? (.dtype x)) (finfo x))]
     (.nanToNum x
                (args/real op (or nan 0))
                (args/real op (or posinf (:max limits) 0))
                (args/real op (or neginf (:min limits) 0))))))

;;; Counts, correlations and interpolation

(defn bincount
  "Returns how often each of 0, 1, 2 and so on occurs in a vector of integers.
  Options: :min-length (0); :weights, one for each element, whose sums it then gives in :float64."
  (^Tensor [x] (bincount x nil))
  (^Tensor [x opts]
   (let [op "bincount"
         {:keys [weights min-length]} (args/options op opts [:weights :min-length])
         x (data/coerce op x)]
     (.bincount x (data/optional op x weights) (args/integer op (or min-length 0))))))

(defn histogram
  "Returns the :counts of all elements in some bins, and their :edges. A bin includes its left edge,
  and the last includes its right one too. Options:

  * :bins   the number of equal bins (10), or their ascending edges
  * :range  [low high] for equal bins, by default the least and the greatest element. What lies
            outside it is left out, and so is NaN."
  ([x] (histogram x nil))
  ([x opts]
   (let [op "histogram"
         {bins :bins ends :range} (args/options op opts [:bins :range])
         bins (or bins 10)
         x (data/coerce op x)
         found (cond
                 ends (let [[low high] (args/pair op ends)]
                        (.histogram x (args/integer op bins) (double low) (double high)))
                 (number? bins) (.histogram x (args/integer op bins))
                 :else (.histogram x (data/beside op x bins)))]
     {:counts (.counts found) :edges (.edges found)})))

(defn cov
  "Returns the covariances of the rows, in :float64. Options: :axis (-1), along which a variable's
  values lie, so 0 for a table with a column for each; :correction (1), as for `var`."
  (^Tensor [x] (cov x nil))
  (^Tensor [x opts]
   (.cov (data/coerce "cov" x)
         (args/axis-option "cov" opts -1 :correction)
         (args/real "cov" (or (:correction opts) 1)))))

(defn corrcoef
  "Returns Pearson's correlations of the rows. Options: :axis (-1), as for `cov`."
  (^Tensor [x] (corrcoef x nil))
  (^Tensor [x opts] (.corrcoef (data/coerce "corrcoef" x) (args/axis-option "corrcoef" opts -1))))

(defn interp
  "Returns, at each element of `x`, the line through the values `fp` at the ascending points `xp`,
  in :float64. Options: :outside, the values [left right] beyond the points; else it stays level."
  (^Tensor [x xp fp] (interp x xp fp nil))
  (^Tensor [x xp fp opts]
   (let [op "interp"
         [^Tensor x xp fp] (data/together op [x xp fp])]
     (if-let [outside (:outside (args/options op opts [:outside]))]
       (let [[left right] (args/pair op outside)]
         (.interp x xp fp (double left) (double right)))
       (.interp x xp fp)))))

;;; Sorting, searching and sets

(defn sort
  "Returns the values in order. NaN counts as the greatest value.
  Options: :axis (-1); :order, :ascending (the default) or :descending."
  (^Tensor [x] (sort x nil))
  (^Tensor [x opts]
   (.sort (data/coerce "sort" x)
          (args/axis-option "sort" opts -1 :order)
          (args/order "sort" (or (:order opts) :ascending)))))

(defn argsort
  "Returns the :int64 positions that sort stably. NaN counts as the greatest value.
  Options: :axis (-1); :order, :ascending (the default) or :descending."
  (^Tensor [x] (argsort x nil))
  (^Tensor [x opts]
   (.argsort (data/coerce "argsort" x)
             (args/axis-option "argsort" opts -1 :order)
             (args/order "argsort" (or (:order opts) :ascending)))))

(defn top-k
  "Returns the `k` greatest :values, greatest first, and their :indices.
  Options: :axis (-1); :order, which is :ascending for the least."
  ([x k] (top-k x k nil))
  ([x k opts]
   (let [best (.topK (data/coerce "top-k" x)
                     (args/integer "top-k" k)
                     (args/axis-option "top-k" opts -1 :order)
                     (args/order "top-k" (or (:order opts) :descending)))]
     {:values (.values best) :indices (.indices best)})))

(defn searchsorted
  "Returns the position in the ascending vector `x` at which each value would keep it sorted.
  The option :side is :left (the default) for the first such position, or :right for the last."
  (^Tensor [x values] (searchsorted x values nil))
  (^Tensor [x values opts]
   (let [{:keys [side]} (args/options "searchsorted" opts [:side])]
     (if (args/choice "searchsorted" {:left true :right false} (or side :left))
       (ops/on-tensors "searchsorted" searchsorted x values)
       (ops/on-tensors "searchsorted" searchsortedRight x values)))))

(defn unique-values
  "Returns the distinct values, ascending. Each NaN is distinct."
  ^Tensor [x]
  (.uniqueValues (data/coerce "unique-values" x)))

(defn unique-all
  "Returns the distinct :values, ascending; the row-major :indices at which each first occurs; the
  :inverse-indices, which say which of them each element is; and their :counts."
  [x]
  (let [unique (.uniqueAll (data/coerce "unique-all" x))]
    {:values (.values unique)
     :indices (.indices unique)
     :inverse-indices (.inverseIndices unique)
     :counts (.counts unique)}))

(defn unique-counts
  "Returns the :values and :counts of `unique-all`."
  [x]
  (with-scope
    (let [unique (.uniqueCounts (data/coerce "unique-counts" x))]
      {:values (.values unique) :counts (.counts unique)})))

(defn unique-inverse
  "Returns the :values and :inverse-indices of `unique-all`."
  [x]
  (with-scope
    (let [unique (.uniqueInverse (data/coerce "unique-inverse" x))]
      {:values (.values unique) :inverse-indices (.inverseIndices unique)})))

(defn isin
  "Returns whether each element of `x` is among those of `members`, as :bool."
  ^Tensor [x members]
  (ops/on-tensors "isin" isin x members))

;;; Products

(defn matmul
  "Returns the matrix product over the last two axes, from left to right. The other axes
  broadcast, and a tensor with one axis is a vector."
  (^Tensor [x y] (ops/on-tensors "matmul" matmul x y))
  (^Tensor [x y & more] (ops/fold "matmul" matmul x y more)))

(defn matmul-as
  "Returns the matrix product, as a `dtype` that holds both operands. Use it for
  :int32 from 8-bit integers, or :float32 from half types, which are read as they are."
  ^Tensor [x y dtype]
  (ops/on-tensors "matmul-as" matmulAs x y (args/dtype "matmul-as" dtype)))

(defn tensordot
  "Sums products over pairs of axes. The option :axes is how many of the last of `x` and the first
  of `y` to pair (2), or [axes-of-x axes-of-y]."
  (^Tensor [x y] (tensordot x y nil))
  (^Tensor [x y opts]
   (let [axes (or (:axes (args/options "tensordot" opts [:axes])) 2)]
     (if (and (sequential? axes) (= 2 (count axes)))
       (let [[own other] (map #(args/axis-list "tensordot" %) axes)]
         (ops/on-tensors "tensordot" tensordot x y own other))
       (ops/on-tensors "tensordot" tensordot x y (args/axis "tensordot" axes))))))

(defn vecdot
  "Returns dot products along an axis; the others broadcast. Options: :axis (-1)."
  (^Tensor [x y] (vecdot x y nil))
  (^Tensor [x y opts]
   (ops/on-tensors "vecdot" vecdot x y (args/axis-option "vecdot" opts -1))))

(defn einsum
  "Evaluates an Einstein sum in NumPy's notation, such as \"bij,bjk->bik\"."
  ^Tensor [equation & operands]
  (Tensor/einsum (args/text "einsum" equation) (data/tensor-array "einsum" operands)))

;;; Gradients

(defn grad
  "Returns a function that gives the gradient of `f` by its first argument: a float tensor, or maps
  and vectors of them, nested. `f` gives one float, and may be any code. A parameter that it doesn't
  use gets zeros. It runs in a scope of its own."
  [f]
  (let [f (grad/callable "grad" f)]
    (fn [params & more] (grad/gradient "grad" f params more))))

(defn value-and-grad
  "As `grad`, but the function gives a map of the :value and the :grads. With the option :aux, `f`
  gives [loss aux], and the map has that :aux too."
  ([f] (value-and-grad f nil))
  ([f opts]
   (let [op "value-and-grad"
         f (grad/callable op f)
         {:keys [aux]} (args/options op opts [:aux])]
     (fn [params & more] (grad/value-and-gradient op f aux params more)))))

;; An error from within `f` keeps its own name.
(core/defn vjp
  "Returns the :value of `f` at `params`, which may be any nesting of tensors, and a :pullback. That
  is a function from a cotangent, shaped as the value is, to the gradient of their product."
  [f params]
  (grad/vjp "vjp" (grad/callable "vjp" f) params))

(defn fuse
  "Returns a function that does what `f` does in one call to the library, and its elementwise ops
  in one pass over memory.

      (def gate (t/fuse (fn [a b] (t/tanh (t/* a b)))))

  The arguments and the result may hold tensors within any maps and vectors. `f` is traced once for
  each set of shapes, dtypes, devices and other values in the arguments, of which the last 64 are
  kept; so pass a number that changes as a tensor. Whatever else `f` reads stays as it was in the
  trace. It can't read the elements of a tensor that depends on its arguments."
  [f]
  (fused/fuse (args/instance "fuse" clojure.lang.IFn "a function" f)))

(defn stop-gradient
  "Returns the same elements, as a constant to `grad`."
  ^Tensor [x]
  (.stopGradient (data/coerce "stop-gradient" x)))

(defn with-rule
  "Returns a function that computes as `f` does, and has the gradient that `rule` gives. `rule`
  takes the vector of arguments, the result and its cotangent. It gives a vector with a gradient,
  or nil, for each argument. Each tensor that needs a gradient must be in an argument."
  [f rule]
  (let [[f rule] (map #(grad/callable "with-rule" %) [f rule])]
    (fn [& arguments] (grad/with-rule "with-rule" f rule arguments))))

(defn checkpoint
  "Returns a function that saves only its arguments and its result for the gradient, and runs `f`
  again when that is needed. Each tensor that needs a gradient must be in an argument. An `rng`
  gives the same numbers both times."
  [f]
  (let [f (grad/callable "checkpoint" f)]
    (fn [& arguments] (grad/checkpoint "checkpoint" f arguments))))

;;; In place

(defn mutable
  "Returns a copy of `x` that the functions which end in ! change in place. `get`, `item`, `shape`,
  `dtype` and `device` read it, and `snapshot` gives a tensor to compute with. It is freed as a
  tensor is."
  ^MutableTensor [x]
  (.mutableCopy (data/coerce "mutable" x)))

(defn snapshot
  "Returns the present elements of a `mutable`, which never change, and copies nothing. While it is
  open, the next change other than `append!` copies all elements, once."
  ^Tensor [m]
  (.snapshot (mutable/checked "snapshot" m)))

(defn assign!
  "Does `set` in place, and returns the `mutable`."
  [m values & indices]
  (mutable/assign (mutable/checked "assign!" m) values indices)
  m)

(defn scatter-add!
  "Does `scatter-add` in place, and returns the `mutable`."
  [m values & indices]
  (let [op "scatter-add!"
        m (mutable/checked op m)]
    (mutable/with-values op m values #(.scatterAdd m % (args/indices op indices)))
    m))

(defn append!
  "Adds `values` at the end of the option :axis (0), and returns the `mutable`. They have its shape
  on the other axes; without that axis, they are one position of it."
  ([m values] (append! m values nil))
  ([m values opts]
   (let [op "append!"
         m (mutable/checked op m)]
     (mutable/with-values op m values #(.append m % (args/axis-option op opts 0)))
     m)))

(defn truncate!
  "Keeps the first `size` positions of the option :axis (0), and returns the `mutable`."
  ([m size] (truncate! m size nil))
  ([m size opts]
   (let [op "truncate!"]
     (doto (mutable/checked op m)
       (.truncate (args/axis-option op opts 0) (args/integer op size))))))
