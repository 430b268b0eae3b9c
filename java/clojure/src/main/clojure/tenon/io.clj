(ns tenon.io
  "Reads and writes NumPy's .npy and .npz files, and .safetensors files.

  A source is a path (a string, a File or a Path), an InputStream, a byte array, or a URL such as
  `clojure.java.io/resource` gives. A target is a path or an OutputStream. A stream that you pass
  stays open. Files are written atomically: after any failure, an earlier file is still whole.

  Tensors are read onto the CPU, and may be written from any device. Their names are read as
  strings, and may be written as strings or keywords. A bad file gives an IOException that names
  it and the cause."
  (:require [clojure.java.io :as io]
            [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data])
  (:import (clojure.lang PersistentArrayMap)
           (dev.tenon Npy Npz Safetensors Tensor)
           (java.io InputStream OutputStream)
           (java.net URI URL)
           (java.util LinkedHashMap Map)))

(set! *warn-on-reflection* true)

(defmacro ^:private reading
  "Calls the overload of a static method that suits the symbol `source`."
  [op method source & more]
  (let [stream (with-meta (gensym "stream") {:tag `InputStream})]
    `(args/loading
      (cond
        (args/path ~source) (~method (args/path ~source) ~@more)
        (instance? InputStream ~source) (let [~stream ~source] (~method ~stream ~@more))
        (or (bytes? ~source) (instance? URL ~source) (instance? URI ~source))
        (with-open [~stream (io/input-stream ~source)] (~method ~stream ~@more))
        :else (args/expected ~op "a path, a URL, bytes or an InputStream" ~source)))))

(defmacro ^:private writing
  "Calls the overload of a static method that suits the symbol `target`."
  [op method target & more]
  (let [stream (with-meta (gensym "stream") {:tag `OutputStream})]
    `(args/loading
      (if-let [path# (args/path ~target)]
        (~method path# ~@more)
        (let [~stream (args/instance ~op OutputStream "a path or an OutputStream" ~target)]
          (~method ~stream ~@more))))))

(defn- in-order
  "Returns a persistent map that keeps the order of the file."
  [entries]
  (PersistentArrayMap. (object-array (into [] (mapcat (juxt key val)) entries))))

(defn- entry-name
  ^String [op label]
  (if (keyword? label)
    (str (symbol label))
    (args/instance op String "a string or a keyword as a name" label)))

(defn- by-name
  "Returns `entries` with strings as keys, and with `f` applied to each value."
  ^Map [op entries f]
  (let [named (LinkedHashMap.)]
    (doseq [[label value] (args/instance op Map "a map" entries)]
      (when (.put named (entry-name op label) (f op value))
        (args/refuse op "two entries have the name " (entry-name op label))))
    named))

(defn read-npy
  "Reads one array. A stream is left just after it, where the next may begin."
  ^Tensor [source]
  (reading "read-npy" Npy/read source))

(defn write-npy
  "Writes one array, of any dtype but :bfloat16, which NumPy lacks."
  [target x]
  (writing "write-npy" Npy/write target (data/coerce "write-npy" x)))

(defn read-npz
  "Reads a map of all the arrays by name, in the archive's order. With the option :name, reads and
  returns just that array."
  ([source] (read-npz source nil))
  ([source opts]
   (if-let [label (:name (args/options "read-npz" opts [:name]))]
     (reading "read-npz" Npz/read source (entry-name "read-npz" label))
     (in-order (reading "read-npz" Npz/read source)))))

(defn write-npz
  "Writes a map of tensors. With the option :compress, they are deflated."
  ([target tensors] (write-npz target tensors nil))
  ([target tensors opts]
   (let [tensors (by-name "write-npz" tensors data/coerce)]
     (if (:compress (args/options "write-npz" opts [:compress]))
       (writing "write-npz" Npz/writeCompressed target tensors)
       (writing "write-npz" Npz/write target tensors)))))

(defn read-safetensors
  "Reads a map of all the tensors by name, in the header's order. With the option :name, reads and
  returns just that tensor. For a sharded checkpoint, give the path of its index, such as
  model.safetensors.index.json."
  ([source] (read-safetensors source nil))
  ([source opts]
   (if-let [label (:name (args/options "read-safetensors" opts [:name]))]
     (reading "read-safetensors" Safetensors/read source (entry-name "read-safetensors" label))
     (in-order (reading "read-safetensors" Safetensors/read source)))))

(defn read-safetensors-metadata
  "Reads the metadata alone, as a map of strings, which is empty if there is none."
  [source]
  (in-order (reading "read-safetensors-metadata" Safetensors/readMetadata source)))

(defn write-safetensors
  "Writes a map of tensors. Options: :metadata, a map whose values are strings."
  ([target tensors] (write-safetensors target tensors nil))
  ([target tensors opts]
   (let [op "write-safetensors"
         metadata (by-name op (or (:metadata (args/options op opts [:metadata])) {}) args/text)]
     (writing op Safetensors/write target (by-name op tensors data/coerce) metadata))))
