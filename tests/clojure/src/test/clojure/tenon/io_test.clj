(ns tenon.io-test
  (:require [clojure.java.io :as io]
            [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.io :as tio])
  (:import (java.io ByteArrayOutputStream File IOException)))

(defn- written [write & arguments]
  (let [out (ByteArrayOutputStream.)]
    (apply write out arguments)
    (.toByteArray out)))

(deftest every-kind-of-source-and-target
  (let [file (File/createTempFile "tenon" ".npy")]
    (try
      (doseq [[value target] (map-indexed vector [file (str file) (.toPath file)])]
        (tio/write-npy target [value])
        (doseq [source [file (str file) (.toPath file) (io/as-url file) (.toURI file)]]
          (gives (tio/read-npy source) [value])))
      (finally (.delete file))))
  (let [in (io/input-stream (byte-array (mapcat #(written tio/write-npy %) [1 2])))]
    (gives [(tio/read-npy in) (tio/read-npy in)] [1 2])))

(deftest named-tensors-keep-their-order
  (let [names (map #(str "layer." %) (range 20 0 -1))
        tensors (apply array-map (interleave names (range)))]
    (doseq [[write read] [[tio/write-npz tio/read-npz]
                          [tio/write-safetensors tio/read-safetensors]]]
      (gives
       (keys (read (written write tensors))) names
       (read (written write {:a 1 :b/c [2]})) {"a" 1 "b/c" [2]}
       (read (written write {:a 1 :b 2}) {:name :b}) 2))))

(deftest compression-and-metadata
  (let [zeros {"z" (long-array 1000)}
        deflated (written tio/write-npz zeros {:compress true})]
    (is (< (count deflated) 1000 (count (written tio/write-npz zeros))))
    (gives
     (tio/read-npz deflated) {"z" (repeat 1000 0)}
     (tio/read-safetensors-metadata (written tio/write-safetensors zeros {:metadata {:by "me"}}))
     {"by" "me"})))

(deftest a-sharded-checkpoint-is-read-by-its-index
  (let [[index one two :as files] (map #(File/createTempFile "tenon" %) [".json" ".1" ".2"])]
    (try
      (tio/write-safetensors one {:a 1})
      (tio/write-safetensors two {:b [2]})
      (spit index (format "{\"weight_map\": {\"b\": \"%s\", \"a\": \"%s\"}}"
                          (.getName ^File two) (.getName ^File one)))
      (gives
       (tio/read-safetensors index) {"b" [2] "a" 1}
       (tio/read-safetensors (str index) {:name :a}) 1)
      (finally (run! io/delete-file files)))))

(deftest bad-input-is-named
  (is (thrown-with-msg? IOException #"no-such.npy" (tio/read-npy "no-such.npy")))
  (refuses
   (tio/read-npy (io/resource "no-such.npy")) #"read-npy: needs a path, a URL.*not nil"
   (tio/write-npy [1] "x.npy") #"write-npy: needs a path or an OutputStream"
   (written tio/write-npz {:a 1 "a" 2}) #"two entries have the name a"
   (written tio/write-npz {1 2}) #"a string or a keyword as a name"
   (written tio/write-safetensors {} {:metadata {:step 1}}) #"needs a string, not 1"))
