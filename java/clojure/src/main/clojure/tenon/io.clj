(ns tenon.io
  "Reads and writes NumPy's .npy and .npz files, and .safetensors files.

  A source is a path (a string, a File or a Path), an InputStream, a byte array, or a URL such as
  `clojure.java.io/resource` gives. A target is a path or an OutputStream. A stream that you pass
  stays open. Files are written atomically: after any failure, an earlier file is still whole.

      (write-safetensors \"p.safetensors\" {:layers [{:w w :b b}]})
      (read-safetensors \"p.safetensors\" {:key-fn keyword})

  Tensors may be written from any device. Their names are read as strings, unless there is a
  :key-fn. A bad file gives an IOException that names it and the cause."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]]
            [tenon.internal.files :refer [reading writing]]
            [tenon.internal.named :as named])
  (:import (dev.tenon Npy Npz Safetensors Tensor)
           (java.util Map)))

(set! *warn-on-reflection* true)

(defn- placer
  "Returns a function that moves a tensor that was just read to the option :device."
  [op opts]
  (if-let [device (some->> (:device opts) (args/device op))]
    #(data/moved % device)
    identity))

(defn- key-fn [op opts]
  (args/instance op clojure.lang.IFn "a function" (or (:key-fn opts) identity)))

(defn- read-named [op opts read-one read-all]
  (let [{label :name :keys [nested]} (args/options op opts [:name :key-fn :nested :device])
        place (placer op opts)
        key-fn (key-fn op opts)
        arrange (if (if (nil? nested) (:key-fn opts) nested) named/nested named/in-order)]
    (if label
      (place (read-one (named/entry-name op label)))
      (arrange op (mapv (fn [[label x]] [label (place x)]) (read-all)) key-fn))))

(defn read-npy
  "Reads one array. A stream is left just after it, where the next may begin.
  Options: :device (:cpu)."
  (^Tensor [source] (read-npy source nil))
  (^Tensor [source opts]
   (let [place (placer "read-npy" (args/options "read-npy" opts [:device]))]
     (place (reading "read-npy" Npy/read source)))))

(defn write-npy
  "Writes one array, of any dtype but :bfloat16, which NumPy lacks."
  [target x]
  (writing "write-npy" Npy/write target (data/coerce "write-npy" x)))

(defn read-npz
  "Reads a map of all the arrays by name, in the archive's order. The names are strings, even those
  written as keywords, unless there is a :key-fn. The options are those of `read-safetensors`."
  ([source] (read-npz source nil))
  ([source opts]
   (let [op "read-npz"]
     (read-named op opts #(reading op Npz/read source ^String %) #(reading op Npz/read source)))))

(defn write-npz
  "Writes a map of tensors, which may be nested as for `write-safetensors`.
  Options: :compress, which deflates them; :nested, as there."
  ([target tensors] (write-npz target tensors nil))
  ([target tensors opts]
   (let [op "write-npz"
         {:keys [compress nested]} (args/options op opts [:compress :nested])
         tensors (named/flattened op tensors nested)]
     (if compress
       (writing op Npz/writeCompressed target tensors)
       (writing op Npz/write target tensors)))))

(defn read-safetensors
  "Reads a map of all the tensors by name, in the header's order. The names are strings, even those
  written as keywords, unless there is a :key-fn. For a sharded checkpoint, give the path of its
  index, such as model.safetensors.index.json. Options:

  * :key-fn  makes the keys, as `keyword` does
  * :nested  splits the names at dots, so that layers.0.w is at [:layers 0 :w]. It is on if there
             is a :key-fn, which then gets each part that is no position.
  * :name    reads and returns just that tensor
  * :device  (:cpu)"
  ([source] (read-safetensors source nil))
  ([source opts]
   (let [op "read-safetensors"]
     (read-named op opts
                 #(reading op Safetensors/read source ^String %)
                 #(reading op Safetensors/read source)))))

(defn read-safetensors-metadata
  "Reads the metadata alone, as a map of strings, which is empty if there is none.
  Options: :key-fn, which makes the keys."
  ([source] (read-safetensors-metadata source nil))
  ([source opts]
   (let [op "read-safetensors-metadata"
         key-fn (key-fn op (args/options op opts [:key-fn]))]
     (named/in-order op (reading op Safetensors/readMetadata source) key-fn))))

(defn write-safetensors
  "Writes a map of tensors, whose keys are strings or keywords. It may be nested in maps and
  vectors: {:layers [{:w x}]} has the name layers.0.w. A nil is left out. To get keywords and the
  nesting back, read with {:key-fn keyword}. Options:

  * :metadata  a map whose values are strings
  * :nested    keeps apart the tensors of a vector that is a value of the outermost map. Without
               it, they are stacked into one if they have one shape, as `tenon.core/tensor` does."
  ([target tensors] (write-safetensors target tensors nil))
  ([target tensors opts]
   (let [op "write-safetensors"
         {:keys [metadata nested]} (args/options op opts [:metadata :nested])
         metadata (named/by-name op
                                 (args/instance op Map "a map" (or metadata {}))
                                 #(args/text (str op ": the option :metadata, at " %1) %2))]
     (writing op Safetensors/write target (named/flattened op tensors nested) metadata))))
