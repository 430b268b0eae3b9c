(ns tenon.io-test
  (:require [clojure.java.io :as io]
            [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t]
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
  (is (thrown-with-msg? IOException #"x.npy: its folder does not exist"
                        (tio/write-npy "no-such/x.npy" 1)))
  (refuses
   (tio/read-npy (io/resource "no-such.npy")) #"read-npy: needs a path, a URL.*not nil"
   (tio/write-npy [1] "x.npy") #"write-npy: needs a path or an OutputStream"
   (written tio/write-npz {:a 1 "a" 2}) #"two entries have the name a"
   (written tio/write-npz {1 2}) #"a string or a keyword as a name"
   (written tio/write-safetensors {} {:metadata {:step 1}})
   #"the option :metadata, at step: needs a string, not 1"))

(deftest nested-parameters-come-back-as-they-went
  (let [layers (mapv (fn [n] {:w [n n] :norm/gain n}) (range 12))
        params {:layers layers :head {:ws [(t/tensor [1]) (t/tensor [2])]}}]
    (doseq [[write read] [[tio/write-npz tio/read-npz]
                          [tio/write-safetensors tio/read-safetensors]]
            :let [again #(read (written write %1 %2) {:key-fn keyword :device :cpu})
                  file (written write {:a [{:w 1 :b nil} {} {:w 2}]})
                  pair [(t/tensor [1]) (t/tensor [2])]]]
      (gives
       (again params nil) {:layers layers :head {:ws [[1] [2]]}}
       (again layers nil) layers
       (again {} nil) {}
       (again (java.util.Map/of "a" (java.util.Map/of "b" 1)) nil) {:a {:b 1}}
       (t/shape (:ws (again {:ws pair} nil))) [2 1]
       (vector? (:ws (again {:ws pair} {:nested true}))) true
       (again {:ws [(t/tensor [1]) (t/tensor [2 3])]} nil) {:ws [[1] [2 3]]}
       (read file) {"a.0.w" 1 "a.2.w" 2}
       (read file {:nested true}) {"a" {0 {"w" 1} 2 {"w" 2}}}
       (read file {:key-fn keyword :nested false}) {:a.0.w 1 :a.2.w 2})
      (refuses
       (again {"a" 1 "a.b" 2} nil) #"a is both a tensor and the start of another name"
       (written write {:a {:b 1} :a.b 2}) #"two entries have the name a.b"
       (written write {:a [{:act :relu}]}) #"the entry a.0.act: needs a tensor.*not :relu"
       (read file {:key-fn count :nested false}) #":key-fn gives two entries the key 5"))
    (gives
     (tio/read-npy (written tio/write-npy [1]) {:device :cpu}) [1]
     (tio/read-safetensors-metadata (written tio/write-safetensors {} {:metadata {:by "me"}})
                                    {:key-fn keyword})
     {:by "me"})))

(deftest nested-parameters-move
  (let [w (t/tensor [1])
        moved (t/to {:layers [{:w w :sizes [2 3]}] :name "net"} :cpu)]
    (is (not (identical? w (get-in moved [:layers 0 :w]))))
    (is (vector? (get-in moved [:layers 0 :sizes])))
    (gives
     moved {:layers [{:w [1] :sizes [2 3]}] :name "net"}
     (count (t/to [{:w w} {:w w}] :cpu)) 2
     (t/shape (t/to [w w] :cpu)) [2 1])))
