(ns ^:no-doc tenon.internal.print
  "Prints a tensor as the literal #tenon/tensor, with only the edges of a large one."
  (:require [clojure.core.protocols :as protocols]
            [clojure.pprint :as pprint]
            [clojure.string :as str]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data])
  (:import (dev.tenon DType NativeLoadError PrintOptions Scope Tenon Tensor TensorRandom)
           (java.io Writer)
           (java.math MathContext RoundingMode)))

(set! *warn-on-reflection* true)

(def ^:private most-shown 256)

(defonce ^:private settings (atom nil))

(defn- checked
  "Returns the options that are given, as ints."
  [op opts]
  (into {} (for [[option value] (args/options op opts [:precision :width :threshold])
                 :when (some? value)
                 :let [whole (if (= ##Inf value) Long/MAX_VALUE (args/integer op value))]]
             [option (int (max Integer/MIN_VALUE (min whole Integer/MAX_VALUE)))])))

(defn- for-java
  ^PrintOptions [{:keys [precision width threshold]}]
  (cond-> (PrintOptions/defaults)
    precision (.precision (int precision))
    width (.width (int width))
    threshold (.threshold (int threshold))))

(defn set-options!
  "Replaces the settings, for Java's printing too."
  [op opts]
  (let [opts (checked op opts)]
    (Tenon/setPrintOptions (for-java opts))
    (reset! settings opts)))

(defn text
  "Returns NumPy's layout, with these options over the settings."
  [op ^Tensor x opts]
  (.toString x (for-java (merge @settings (checked op opts)))))

(defn- rounded
  "Rounds the digits that would be printed, so that a number with an exponent doesn't become 0."
  [element precision]
  (cond
    (map? element) (update-vals element #(rounded % precision))
    (not (and (float? element) (Double/isFinite (double element)) (not (zero? element)))) element
    :else (let [digits (BigDecimal. (str element))
                fewer (if (str/includes? (str element) "E")
                        (.round digits (MathContext. (inc precision) RoundingMode/HALF_EVEN))
                        (.setScale digits (int precision) RoundingMode/HALF_EVEN))]
            (.doubleValue fewer))))

(defn- whole
  "Returns all the data. Narrow floats are Floats, which print without false digits."
  [^Tensor x precision]
  (let [dtype (.dtype x)
        narrow? (and (.isFloating dtype) (not= DType/FLOAT64 dtype))
        element (cond
                  narrow? (into [] (.toFloatArray x))
                  (= DType/COMPLEX64 dtype) (data/complex-numbers (.toFloatArray x))
                  :else (data/elements x))]
    (data/nest (fn [^long at] (cond-> (element at) precision (rounded precision)))
               (vec (.shape x)))))

(defn- edges
  "Returns the data with `edge` positions at each end of each axis, and ... for the others."
  [^Tensor x edge precision]
  (if (zero? (.ndim x))
    (whole x precision)
    (let [size (.size x 0)
          part #(edges (.get x (long %)) edge precision)]
      (if (<= size (* 2 edge))
        (mapv part (range size))
        (-> (mapv part (range edge))
            (conj '...)
            (into (map part) (range (- size edge) size)))))))

(defn- bounded [^Tensor x {:keys [precision threshold] :or {threshold most-shown}}]
  (let [shape (.shape x)
        fits? (fn [edge] (<= (reduce *' (map #(min % (* 2 edge)) shape)) most-shown))]
    (cond
      (zero? (.size x)) []
      (<= (.size x) threshold) (whole x precision)
      :else (if-let [edge (first (filter fits? [3 2 1]))]
              (with-open [_ (Scope/open)] (edges x edge precision))
              '...))))

(defn- fields [^Tensor x data-of]
  (merge {:dtype (keyword (str (.dtype x))) :shape (vec (.shape x))}
         (when-not (.isCpu (.device x)) {:device (args/device-keyword (.device x))})
         {:data (data-of x)}))

(defn- summary
  "Never throws: a failure to print would hide the rest of what is printed."
  [^Tensor x opts]
  (let [unreadable #(if (.isClosed x) {:closed true} {:unreadable (ex-message %)})]
    (try
      (fields x #(bounded % opts))
      (catch RuntimeException failure (unreadable failure))
      (catch NativeLoadError failure (unreadable failure)))))

;; A browser such as Portal calls this on whatever it is shown, so it must not copy a large tensor.
(extend-protocol protocols/Datafiable
  Tensor
  (datafy [x]
    (let [shown (summary x (select-keys @settings [:threshold]))]
      (with-meta (cond-> shown (:shape shown) (assoc :device (args/device-keyword (.device x))))
        {`protocols/nav (fn [_ field value] (if (= :data field) (whole x nil) value))}))))

(defmethod print-method Tensor [x ^Writer out]
  (if-let [width (:width @settings)]
    (.write out ^String (pprint/write x :stream nil :pretty true :right-margin width
                                      :dispatch pprint/simple-dispatch))
    (do (.write out "#tenon/tensor ")
        (print-method (summary x @settings) out))))

;; The compiler stores a literal in a class this way, so nothing may be left out.
(defmethod print-dup Tensor [x ^Writer out]
  (.write out "#tenon/tensor ")
  (binding [*print-dup* false *print-length* nil *print-level* nil]
    (print-method (fields x #(whole % nil)) out)))

(defmethod print-method TensorRandom [rng ^Writer out]
  (.write out (str "#<" rng ">")))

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
  (let [{:keys [data] :as all} (summary x @settings)]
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
