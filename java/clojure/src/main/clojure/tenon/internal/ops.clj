(ns ^:no-doc tenon.internal.ops
  "Chooses among the overloads of an op, for operands that may be numbers or data."
  (:require [tenon.internal.args :as args]
            [tenon.internal.data :as data])
  (:import (dev.tenon DType Tenon Tensor)))

(set! *warn-on-reflection* true)

(defmacro with-operand
  "Binds a name to `value` as an operand `beside` the tensor `x`, and frees it if it was made here."
  [[operand [op x value]] & body]
  `(let [value# ~value
         ~operand (data/beside ~op ~x value#)]
     (try ~@body (finally (when-not (identical? value# ~operand) (.close ~operand))))))

(defn- hinted [label]
  (with-meta (gensym label) {:tag `Tensor}))

(defn with-tensors
  "Calls `f` with both operands as tensors, and frees those that were made for it."
  [op a b f]
  (cond
    (instance? Tensor a) (with-operand [y [op a b]] (f a y))
    (instance? Tensor b) (with-operand [x [op b a]] (f x b))
    (and (number? a) (not (number? b))) (with-open [y (data/coerce op b)] (with-tensors op a y f))
    :else (with-open [x (data/coerce op a)] (with-tensors op x b f))))

(defmacro on-tensors
  "Calls a method of `a` that takes the tensor `b`, and then `more`."
  [op method a b & more]
  (let [x (hinted "x") y (hinted "y")]
    `(with-tensors ~op ~a ~b (fn [~x ~y] (. ~x ~method ~y ~@more)))))

(defmacro on-numbers
  "Like `on-tensors`, for a method that also takes a long or a double, which saves a tensor.
  `a` and `b` are symbols."
  [op method a b]
  (let [x (hinted "x")]
    `(if (and (instance? Tensor ~a) (or (int? ~b) (float? ~b)))
       (let [~x ~a]
         (if (int? ~b) (. ~x ~method (long ~b)) (. ~x ~method (double ~b))))
       (on-tensors ~op ~method ~a ~b))))

(defmacro comparison
  "Like `on-numbers`. A number on the left changes sides, so that it need not fit the dtype."
  [op method mirrored a b]
  `(if (number? ~a)
     (on-numbers ~op ~mirrored ~b ~a)
     (on-numbers ~op ~method ~a ~b)))

(defn fold
  "Reduces three or more operands with `f`, and frees each result but the last."
  ^Tensor [op f a b more]
  (let [model (some #(when (instance? Tensor %) %) (list* a b more))
        start (if (and model (not (instance? Tensor a)) (not (instance? Tensor b)))
                (with-operand [operand [op model a]] (f operand b))
                (f a b))]
    (reduce (fn [^Tensor so-far operand] (with-open [so-far so-far] (f so-far operand)))
            start
            more)))

(defn chain
  "Returns where `f` holds for each pair of neighbours."
  ^Tensor [f [a b & more]]
  (if more
    (with-open [here ^Tensor (f a b)
                further (chain f (cons b more))]
      (.logicalAnd here further))
    (f a b)))

(defmacro with-number
  "Evaluates `body` with the symbol `number` bound to its value as a long or as a double."
  [op number & body]
  `(let [~number (if (boolean? ~number) (if ~number 1 0) ~number)]
     (if (args/long-integer? ~number)
       (let [~number (long ~number)] ~@body)
       (let [~number (args/real ~op ~number)] ~@body))))

(defn- finite? [^Tensor x]
  (or (not (.isFloating (.dtype x)))
      (with-open [each (.isfinite x) all (.all each)]
        (.booleanValue all))))

(defn with-values
  "Calls `f` with the values that an update writes into `x`. A number must fit its dtype."
  ^Tensor [op ^Tensor x values f]
  (if (number? values)
    (let [scalar (with-number op values (Tensor/full (.dtype x) (long-array 0) values))]
      (with-open [value (data/moved scalar (.device x))]
        (f value)))
    (with-operand [operand [op x values]]
      (when (and (data/row? values) (.isIntegral (.dtype x)) (not (finite? operand)))
        (args/refuse op (.dtype x) " can't hold NaN or an infinity"))
      (f operand))))

(defn create
  "Calls `make` with the options :device and :dtype.
  `more` are the other options that `op` has."
  ^Tensor [op opts default-dtype more make]
  (let [{:keys [dtype device]} (args/options op opts (list* :dtype :device more))
        dtype (args/dtype op (or dtype default-dtype))
        device (args/device op (or device :cpu))]
    (args/loading (Tenon/load))
    (make device dtype)))

(defn create-by-parts
  "Returns a complex tensor. `make` takes :re or :im, and `opts` with the dtype of a part."
  ^Tensor [op opts make]
  (let [^DType dtype (args/dtype op (or (:dtype opts) :complex128))
        opts (assoc opts :dtype (if (= DType/COMPLEX64 dtype) :float32 :float64))]
    (when-not (.isComplex dtype)
      (args/refuse op (str dtype " can't hold a complex number")))
    (with-open [^Tensor re (make :re opts)
                ^Tensor im (make :im opts)]
      (Tensor/complex re im))))
