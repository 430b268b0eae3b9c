(ns ^:no-doc tenon.internal.print
  "Prints a tensor as the literal #tenon/tensor, with only the edges of a large one."
  (:require [clojure.pprint :as pprint]
            [clojure.string :as str]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data])
  (:import (dev.tenon DType NativeLoadError Scope Tensor)
           (java.io Writer)))

(set! *warn-on-reflection* true)

(def ^:private most-shown 256)

(defn- whole
  "Returns all the data. Narrow floats are Floats, which print without false digits."
  [^Tensor x]
  (let [dtype (.dtype x)
        narrow? (and (.isFloating dtype) (not= DType/FLOAT64 dtype))]
    (data/nest (cond
                 narrow? (into [] (.toFloatArray x))
                 (= DType/COMPLEX64 dtype) (data/complex-numbers (.toFloatArray x))
                 :else (data/elements x))
               (vec (.shape x)))))

(defn- edges
  "Returns the data with `edge` positions at each end of each axis, and ... for the others."
  [^Tensor x edge]
  (if (zero? (.ndim x))
    (whole x)
    (let [size (.size x 0)
          part #(edges (.get x (args/indices "print" [%])) edge)]
      (if (<= size (* 2 edge))
        (mapv part (range size))
        (-> (mapv part (range edge))
            (conj '...)
            (into (map part) (range (- size edge) size)))))))

(defn- bounded [^Tensor x]
  (let [shape (.shape x)
        fits? (fn [edge] (<= (reduce *' (map #(min % (* 2 edge)) shape)) most-shown))]
    (cond
      (zero? (.size x)) []
      (<= (.size x) most-shown) (whole x)
      :else (if-let [edge (first (filter fits? [3 2 1]))]
              (with-open [_ (Scope/open)] (edges x edge))
              '...))))

(defn- fields [^Tensor x data-of]
  (merge {:dtype (keyword (str (.dtype x))) :shape (vec (.shape x))}
         (when-not (.isCpu (.device x)) {:device (args/device-keyword (.device x))})
         {:data (data-of x)}))

(defn- summary
  "Never throws: a failure to print would hide the rest of what is printed."
  [^Tensor x]
  (let [unreadable #(if (.isClosed x) {:closed true} {:unreadable (ex-message %)})]
    (try
      (fields x bounded)
      (catch RuntimeException failure (unreadable failure))
      (catch NativeLoadError failure (unreadable failure)))))

(defmethod print-method Tensor [x ^Writer out]
  (.write out "#tenon/tensor ")
  (print-method (summary x) out))

;; The compiler stores a literal in a class this way, so nothing may be left out.
(defmethod print-dup Tensor [x ^Writer out]
  (.write out "#tenon/tensor ")
  (binding [*print-dup* false *print-length* nil *print-level* nil]
    (print-method (fields x whole) out)))

(defn- lay-out
  "Writes rows one below another, with as many elements on a line as fit."
  [rows]
  (if (vector? rows)
    (pprint/pprint-logical-block
     :prefix "[" :suffix "]"
     (doseq [[position row] (map-indexed vector rows)]
       (when (pos? position)
         (print " ")
         (pprint/pprint-newline (if (vector? (first rows)) :linear :fill)))
       (lay-out row)))
    (pr rows)))

(defmethod pprint/simple-dispatch Tensor [x]
  (let [{:keys [data] :as all} (summary x)]
    (pprint/pprint-logical-block
     (print "#tenon/tensor ")
     (pprint/pprint-newline :linear)
     (pprint/pprint-logical-block
      :prefix "{" :suffix "}"
      (print (str/join ", " (for [[field value] (dissoc all :data)] (pr-str field value))))
      (when (some? data)
        (print ", ")
        (pprint/pprint-newline :linear)
        (print ":data ")
        (lay-out data))))))
