(ns tenon.image-test
  (:require [clojure.test :refer [deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t]
            [tenon.image :as image]
            [tenon.notebook :as notebook])
  (:import (java.io ByteArrayOutputStream File IOException)))

(deftest a-picture-goes-out-and-comes-back
  (let [file (File/createTempFile "tenon" ".png")
        out (ByteArrayOutputStream.)]
    (try
      (image/write-png file [[0 200] [255 1]])
      (image/write-png out [[[1.0 0.5 0.0]]])
      (gives
       (image/read (str file)) [[0 200] [255 1]]
       (image/read (.toByteArray out)) [[[255 128 0]]]
       (image/->tensor (image/->image [[true false]])) [[255 0]]
       (bit-and 0xffffff (.getRGB (image/->image [[[1 2 3]]]) 0 0)) 0x010203)
      (finally (.delete file)))))

(deftest a-heat-map-has-a-square-for-each-element
  (let [corners #(t/get % 0 [nil nil 511])]
    (gives
     (t/shape (image/heat-map [[0 1]])) [256 512 3]
     (corners (image/heat-map [[0 1]])) [[68 1 84] [253 231 37]]
     (corners (image/heat-map [0 9] {:range [-1 1]})) [[33 145 140] [253 231 37]])))

(deftest bad-pictures-are-named
  (is (thrown-with-msg? IOException #"not a picture" (image/read (byte-array 9))))
  (refuses
   (image/->image [[0.0 200.0]]) #"^->image: floats must be from 0 to 1, but these are from 0.0 to"
   (image/->tensor "x.png") #"needs a BufferedImage"
   (image/heat-map [1] {:range 2}) #"^heat-map: the option :range needs two numbers"
   (t/tensor (image/->image [[1]])) #"see tenon.image/->tensor"))

(deftest a-notebook-is-told-the-kind
  (let [text (notebook/text [0.126] {:precision 2})
        picture (notebook/image [[7]])]
    (is (= [:kind/code :kind/image] (map (comp :kindly/kind meta) [text picture])))
    (is (= ["tensor([0.13], dtype=float64)"] text))
    (gives (image/->tensor (first picture)) [[7]])))
