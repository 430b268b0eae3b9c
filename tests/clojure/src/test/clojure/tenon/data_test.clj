(ns tenon.data-test
  (:require [clojure.test :refer [are deftest is]]
            [tenon.checks :refer [gives refuses]]
            [tenon.core :as t])
  (:import (java.nio ByteBuffer ByteOrder DoubleBuffer FloatBuffer IntBuffer LongBuffer ShortBuffer)
           (java.util ArrayList)))

(def greatest-uint64 18446744073709551615N)

(deftest the-elements-decide-the-dtype
  (are [data dtype back] (= [dtype back] ((juxt t/dtype t/->vec) (t/tensor data)))
    7 :int64 7
    [[1 2] [3 4]] :int64 [[1 2] [3 4]]
    [1 2.5] :float64 [1.0 2.5]
    [1/4 2M 3N] :float64 [0.25 2.0 3.0]
    [true false] :bool [true false]
    [true 2] :int64 [1 2]
    [] :float64 []
    [[] []] :float64 [[] []]
    [Long/MAX_VALUE Long/MIN_VALUE] :int64 [Long/MAX_VALUE Long/MIN_VALUE]
    [1 greatest-uint64] :uint64 [1 greatest-uint64]
    (for [i (range 2)] (range i (+ i 2))) :int64 [[0 1] [1 2]]
    (eduction (map inc) [1 2]) :int64 [2 3]
    (ArrayList. [1 2]) :int64 [1 2]
    (to-array-2d [[1 2]]) :int64 [[1 2]]
    (boolean-array [true]) :bool [true]
    (byte-array [-1]) :int8 [-1]
    (short-array [1]) :int16 [1]
    (int-array [1]) :int32 [1]
    (float-array [1.5]) :float32 [1.5]
    (into-array [(float-array [1 2]) (float-array [3 4])]) :float32 [[1.0 2.0] [3.0 4.0]]
    [(float-array [1 2]) (float-array [3 4])] :float32 [[1.0 2.0] [3.0 4.0]]
    [[(t/tensor [1 2])] [[3 4]]] :int64 [[[1 2]] [[3 4]]]
    (ShortBuffer/wrap (short-array [1])) :int16 [1]
    (IntBuffer/wrap (int-array [1])) :int32 [1]
    (LongBuffer/wrap (long-array [1])) :int64 [1]
    (FloatBuffer/wrap (float-array [1])) :float32 [1.0]
    (DoubleBuffer/wrap (double-array [1])) :float64 [1.0]))

(deftest options-convert-and-reshape
  (gives
   (t/tensor (range 4) {:shape [2 -1] :dtype :float32 :device :cpu}) [[0.0 1.0] [2.0 3.0]]
   (t/tensor [5] {:shape []}) 5
   (t/tensor [200] {:dtype :uint8}) [200]
   (t/tensor (byte-array [-56]) {:dtype :uint8}) [200]
   (t/tensor [1.9 -1.9] {:dtype :int8}) [1 -1]
   (t/tensor [0 0.5] {:dtype :bool}) [false true]
   (t/tensor [100000000000000000000N] {:dtype :float64}) [1e20]
   (t/tensor (ByteBuffer/wrap (byte-array [1 0])) {:dtype :uint16}) [256]))

(deftest bad-data-is-named
  (refuses
   (t/tensor [[1 2] [3]]) #"tensor: the data is ragged: the item at \[1\] has length 1, but the"
   (t/tensor [[[1] [2]] [[3] [4 5]]]) #"the item at \[1 1\] has length 2"
   (t/tensor [1 [2]]) #"the item at \[1\] has shape \[1\], but the first has \[\]"
   (t/tensor [1 nil]) #"tensor: needs a tensor, a number.*not nil"
   (t/tensor ["1"]) #"not \"1\""
   (t/tensor #{1 2}) #"not #\{"
   (t/tensor {:a 1}) #"needs :data in a map"
   (t/tensor [300] {:dtype :uint8}) #"300 is out of the range of uint8"
   (t/tensor [##NaN] {:dtype :int32}) #"##NaN is out of the range of int32"
   (t/tensor [-1 greatest-uint64]) #"-1 is out of the range of uint64"
   (t/tensor [1] {:dtype :float}) #"needs one of :bfloat16 .*not :float"
   (t/tensor [1] {:type :int8}) #"has no option :type; it has :dtype :shape :device"
   (t/tensor [1] :int8) #"needs a map with any of :dtype"
   (t/tensor [1 2 3] {:shape [2 2]}) #"^tensor.*shape \[2, 2\] holds 4 elements, not 3"
   (t/to [1] :gpu) #"to: needs a device, such as :cpu"
   (t/synchronize! :gpu) #"synchronize!: needs a device"
   (t/zeros [2.5]) #"zeros: needs an integer of 64 bits, not 2.5"
   (t/exp nil) #"exp: needs a tensor"))

(deftest arrays-hold-every-value
  (are [dtype value array] (let [got (t/->array (t/tensor [[value]] {:dtype dtype}))]
                             (= [(class (array 0)) [value]] [(class got) (vec got)]))
    :bool true boolean-array
    :int8 -128 byte-array
    :uint8 255 short-array
    :int16 -32768 short-array
    :uint16 65535 int-array
    :int32 -1 int-array
    :uint32 4294967295 long-array
    :int64 Long/MIN_VALUE long-array
    :uint64 1 long-array
    :float16 1.5 float-array
    :bfloat16 1.5 float-array
    :float32 1.5 float-array
    :float64 0.1 double-array))

(deftest copies-into-arrays-and-buffers
  (is (= [true false] (vec (t/copy-to! [2 0] (boolean-array 2)))))
  (doseq [array [byte-array short-array int-array long-array float-array double-array]]
    (is (= [1 2 0] (map long (t/copy-to! [1 2] (array 3))))))
  (doseq [buffer [(ShortBuffer/allocate 2) (IntBuffer/allocate 2) (LongBuffer/allocate 2)
                  (FloatBuffer/allocate 2) (DoubleBuffer/allocate 2)]]
    (is (= [1 2] (map long (.array (t/copy-to! [1 2] buffer))))))
  (let [buffer (.order (ByteBuffer/allocate 2) ByteOrder/LITTLE_ENDIAN)]
    (is (= [1 0] (vec (.array (t/copy-to! (short-array [1]) buffer))))))
  (refuses (t/copy-to! [1] [0]) #"copy-to!: needs a primitive array or a buffer"))

(deftest single-elements
  (gives
   (t/item [[2.5]]) 2.5
   (t/item [[1 2] [3 4]] 1 -1) 4
   (t/item [0.5 1.5] 1) 1.5
   (t/item true) true
   (t/item [true false] 1) false
   (t/item greatest-uint64) greatest-uint64))

(deftest builders-fill-in-place
  (let [builder (t/builder [2 2] {:dtype :int32})]
    (gives (-> builder (t/put! 0 [1 2]) (t/set-at! [1 0] 3) (t/set-at! [1 -1] 4.0) t/build!)
           [[1 2] [3 4]])
    (is (thrown? IllegalStateException (t/build! builder)))))

(deftest dtypes-and-devices-are-keywords
  (gives
   (t/dtype (t/astype [1] :float16)) :float16
   (t/astype [1.5 -2.5] :int8) [1 -2]
   (t/dtype (t/zeros [1] {:dtype (t/tensor (int-array 1))})) :int32
   (t/byte-size :bfloat16) 2
   (t/isdtype? :uint8 :unsigned-integer) true
   (t/isdtype? :uint8 :real-floating) false
   (t/can-cast? :int8 :int16) true
   (t/can-cast? :int16 :int8) false
   (t/result-type :int8 :uint8) :int16
   (t/iinfo :uint64) {:bits 64 :min 0 :max greatest-uint64}
   (t/finfo :float16) {:bits 16 :eps 9.765625E-4 :min -65504.0 :max 65504.0
                       :smallest-normal 6.103515625E-5}
   (t/device (t/tensor 1)) :cpu
   (t/to [1 2] :cpu) [1 2]
   (t/synchronize! :cpu) nil
   ((juxt t/shape t/ndim t/size #(t/size % -1)) (t/zeros [2 3])) [[2 3] 2 6 3]))

(deftest large-and-mixed-data-converts-exactly
  (let [n 1100000
        x (t/tensor (conj (vec (range n)) 0.5))]
    (gives [(t/shape x) (t/item x (dec n)) (t/item x n)] [[(inc n)] (double (dec n)) 0.5]))
  (are [data dtype] (= dtype (t/dtype (t/tensor data)))
    [(int 1) (short 2)] :int64
    [(float 1)] :float64
    [(float-array 1) (double-array 1)] :float64
    [[(byte-array 1)]] :int8)
  (gives
   (t/tensor [(byte-array [-56])] {:dtype :uint8}) [[200]]
   (t/tensor [(double-array [1 2]) [3 4]]) [[1.0 2.0] [3.0 4.0]]
   (t/tensor [Long/MAX_VALUE] {:dtype :uint64}) [Long/MAX_VALUE]
   (t/->vec (t/reshape (t/arange 200) [2 1 100])) [[(range 100)] [(range 100 200)]]
   (t/->vec (t/zeros [2 0 3])) [[] []])
  (refuses
   (t/tensor [0 -1] {:dtype :uint64}) #"-1 is out of the range of uint64"
   (t/tensor (cons (range 100000) (repeat 10000 [1]))) #"the item at \[1\] has length 1"))
