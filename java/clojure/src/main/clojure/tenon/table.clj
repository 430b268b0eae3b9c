(ns tenon.table
  "Moves tables into matrices and back. A table is a sequence of maps, one for each row, or a map of
  columns. The tables that come out have Kindly's metadata, so a notebook shows them as tables.

      (table/->tensor [{:age 30 :pay 4.5} {:age 41 :pay nil}] [:age :pay] {:missing ##NaN})"
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core :as t]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]])
  (:import (clojure.lang PersistentArrayMap)
           (dev.tenon Tensor)
           (java.util List Map)))

(set! *warn-on-reflection* true)

(defn- column-keys [op columns]
  (if (and (sequential? columns) (seq columns) (apply distinct? columns))
    (vec columns)
    (args/expected op "a sequence of distinct keys as the columns" columns)))

(defn- no-column [op column ^Map found]
  (args/refuse op "the table has no column " (args/describe column) "; it has "
               (args/describe (keys found))))

(defn- cells
  "Returns the values of one column."
  [op table column]
  (cond
    (not (instance? Map table))
    (if (or (empty? table) (some #(.containsKey ^Map % column) table))
      (mapv #(.get ^Map % column) table)
      (no-column op column (first table)))

    (.containsKey ^Map table column) (.get ^Map table column)
    :else (no-column op column table)))

(defn- column-data
  "Returns a column as data for a vector, with the number `missing` in place of nil."
  [op column values missing]
  (let [label (str "the column " (args/describe column))
        checked (fn [row value]
                  (cond
                    (data/scalar? value) value
                    (some? value) (args/refuse op label " needs a number in row " row ", not "
                                               (args/describe value))
                    (some? missing) missing
                    :else (args/refuse op label " has no value in row " row
                                       "; for NaN there, pass {:missing ##NaN}")))]
    (cond
      (data/row? values) (into [] (map-indexed checked) values)
      (and (or (t/tensor? values) (some-> values class .isArray)) (= 1 (t/ndim values))) values
      :else (args/expected op (str "a sequence or a vector as " label) values))))

(defn- checked-table [op table]
  (when-not (or (instance? Map table) (sequential? table) (instance? List table))
    (args/expected op "a sequence of maps, or a map of columns" table))
  (when-not (instance? Map table)
    (when-some [row (first (keep-indexed #(when-not (instance? Map %2) %1) table))]
      (args/expected op (str "a map as row " row) (nth table row))))
  table)

(defn ->tensor
  "Returns a matrix with a row for each of the table's, and with these `columns`, in their order.
  The dtypes of the columns promote. Options:

  * :missing  the number for nil, or for a key that a row lacks, such as ##NaN. Without it, they
              are errors.
  * :dtype and :device, as for `tenon.core/tensor`"
  (^Tensor [table columns] (->tensor table columns nil))
  (^Tensor [table columns opts]
   (let [op "->tensor"
         {:keys [missing dtype device]} (args/options op opts [:missing :dtype :device])
         missing (some->> missing (args/instance op Number "a number"))
         dtype (some->> dtype (args/dtype op))
         device (some->> device (args/device op))
         columns (column-keys op columns)
         table (checked-table op table)
         all (mapv #(column-data op % (cells op table %) missing) columns)]
     (t/with-scope
       (let [parts (mapv #(data/tensor (str op ": the column " (args/describe %1)) %2 dtype)
                         columns
                         all)
             rows (t/size (first parts))]
         (doseq [[column part] (map vector columns parts) :when (not= rows (t/size part))]
           (args/refuse op "the column " (args/describe column) " has " (t/size part)
                        " rows, but the first has " rows))
         (t/stack (cond->> parts device (mapv #(t/to % device))) {:axis 1}))))))

(defn- vectors
  "Returns a vector of the values of each column, with nil in place of the option :missing."
  [op x columns opts]
  (let [missing (some->> (:missing (args/options op opts [:missing]))
                         (args/instance op Number "a number"))
        nan? #(Double/isNaN (.doubleValue ^Number %))
        missing? (if (some-> missing nan?) nan? #(== missing %))
        present #(when-not (and (number? %) (missing? %)) %)
        x (data/coerce op x)]
    (when-not (= [(count columns)] (rest (t/shape x)))
      (args/refuse op "needs a matrix with " (count columns) " columns, not the shape "
                   (t/shape x)))
    (with-open [transposed (t/transpose x)]
      (cond->> (t/->vec transposed) missing (mapv #(mapv present %))))))

(defn- as-table [value]
  (with-meta value {:kindly/kind :kind/table}))

(defn ->columns
  "Returns a map from each of the keys `columns`, in their order, to that column of the matrix `x`,
  as a vector. Options: :missing, the number that becomes nil, such as ##NaN."
  ([x columns] (->columns x columns nil))
  ([x columns opts]
   (let [columns (column-keys "->columns" columns)]
     (as-table (apply array-map (interleave columns (vectors "->columns" x columns opts)))))))

(defn ->maps
  "Returns a vector with a map for each row of the matrix `x`, whose keys are `columns`.
  Options: :missing, the number that becomes nil, such as ##NaN."
  ([x columns] (->maps x columns nil))
  ([x columns opts]
   (let [columns (column-keys "->maps" columns)
         row (fn [& values] (PersistentArrayMap. (object-array (interleave columns values))))]
     (as-table (apply mapv row (vectors "->maps" x columns opts))))))
