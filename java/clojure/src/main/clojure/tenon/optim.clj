(ns tenon.optim
  "SGD and AdamW, as `torch.optim` defines them, over nested maps and vectors of parameters.

      (def optimizer (optim/adam-w {:rate 1e-3}))

      (t/loop [state (optim/start optimizer params), n 0]
        (if (= n 1000)
          (:params state)
          (recur (optim/step optimizer state ((t/grad loss) (:params state) batch)) (inc n))))

  A state is a plain map: the :params, the number of :steps, and under :memory what the optimiser
  remembers, as tensors by name. `step` keeps any other key. `tensors` and `resume` save and restore
  a state, and `clip-by-norm` tames a large gradient."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [clojure.string :as str]
            [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.errors :refer [defn]]
            [tenon.internal.scope :as scope]
            [tenon.internal.tree :as tree])
  (:import (dev.tenon Grad Optimizer Optimizer$State Scope Tensor)
           (dev.tenon.internal.interop Values$Lent)
           (java.util List Map)))

(set! *warn-on-reflection* true)

(defn sgd
  "Returns gradient descent. Options: the :rate, which it needs; :momentum (0), :nesterov, and a
  :weight-decay (0) that is added to the gradient."
  ^Optimizer [opts]
  (let [{:keys [rate momentum nesterov weight-decay]}
        (args/options "sgd" opts [:rate :momentum :nesterov :weight-decay])]
    (cond-> (Optimizer/sgd (args/real "sgd" (or rate (args/expected "sgd" "a :rate" opts))))
      momentum (.momentum (args/real "sgd" momentum))
      nesterov .nesterov
      weight-decay (.weightDecay (args/real "sgd" weight-decay)))))

(defn adam-w
  "Returns AdamW. Options: :rate (1e-3), :betas ([0.9 0.999]), :epsilon (1e-8) and :weight-decay
  (0.01). With no weight decay, it is Adam."
  (^Optimizer [] (adam-w nil))
  (^Optimizer [opts]
   (let [op "adam-w"
         {:keys [rate betas epsilon weight-decay]}
         (args/options op opts [:rate :betas :epsilon :weight-decay])]
     (when (and betas (not (and (sequential? betas) (= 2 (count betas)))))
       (args/expected op "two numbers as :betas" betas))
     (cond-> (Optimizer/adamW (args/real op (or rate 1e-3)))
       betas (.betas (args/real op (first betas)) (args/real op (second betas)))
       epsilon (.epsilon (args/real op epsilon))
       weight-decay (.weightDecay (args/real op weight-decay))))))

(defn- checked ^Optimizer [op optimizer]
  (args/instance op Optimizer "an optimizer, from sgd or adam-w" optimizer))

(defn with-rate
  "Returns the optimiser at another learning rate. For a schedule, call this at each step."
  ^Optimizer [optimizer rate]
  (.rate (checked "with-rate" optimizer) (args/real "with-rate" rate)))

(defn- as-data
  "Returns the state that `make` gives as a map, and frees all else that it made."
  [op params make]
  (with-open [scope (Scope/open)]
    (let [^Optimizer$State state (make)
          memory (remove #(str/starts-with? (key %) "parameters") (.tensors state))]
      (scope/keep-all op scope {:params (tree/like params (.parameters state))
                                :steps (.steps state)
                                :memory (dissoc (into {} memory) "steps")}))))

(defn start
  "Returns the state before the first step, with copies of `params`."
  [optimizer params]
  (as-data "start" params #(.start (checked "start" optimizer) (tree/->java "start" params))))

(defn- named [prefix value]
  (let [within (fn [k item] (named (str prefix "." k) item))]
    (cond (instance? Map value) (mapcat #(within (key %) (val %)) value)
          (instance? List value) (mapcat within (range) value)
          (some? value) [[prefix value]])))

(defn- flattened [op {:keys [params steps memory] :as state}]
  (when-not (and params (integer? steps) (map? memory))
    (args/expected op "a state, from start, step or resume" state))
  (into (assoc memory "steps" (Tensor/scalar (long steps)))
        (named "parameters" (tree/->java op params))))

(defn tensors
  "Returns all of a state as tensors by name, for `tenon.io` to write and `resume` to take."
  [state]
  (flattened "tensors" state))

(defn resume
  "Returns the state whose `tensors` were `saved`. Training goes on from it bit for bit. `params`
  gives the nesting of the parameters, and their shapes, dtypes and devices. `saved` may have been
  read with a :key-fn."
  [optimizer params saved]
  (let [op "resume"
        saved (into {}
                    (mapcat #(named (key %) (val %)))
                    (tree/->java op (into {} (args/instance op Map "a map of tensors" saved))))]
    (as-data op params #(.resume (checked op optimizer) (tree/->java op params) saved))))

(defn step
  "Returns the next state. The `grads` are nested as its :params are."
  [optimizer state grads]
  (let [optimizer (checked "step" optimizer)
        params (:params state)
        resumed #(let [saved (flattened "step" state)]
                   (.resume optimizer (tree/->java "step" params) saved))]
    (merge state
           (as-data "step" params #(.step optimizer (resumed) (tree/->java "step" grads))))))

(defn step!
  "As `step`, but it closes the state's tensors. AdamW then writes the next state into the same
  memory, unless a parameter has a half type or another tensor, such as a view, shares its storage."
  [optimizer state grads]
  (let [op "step!"
        optimizer (checked op optimizer)
        params (:params state)
        resumed #(let [saved (Values$Lent. (flattened op state))]
                   (.resume optimizer (tree/->java op params) saved))]
    (merge state
           (as-data op params #(.stepInPlace optimizer (resumed) (tree/->java op grads))))))

(defn norm
  "Returns the Euclidean norm of all elements of nested `grads`, as :float64."
  ^Tensor [grads]
  (Grad/norm (tree/->java "norm" grads)))

(defn clip-by-norm
  "Returns `grads` scaled by one factor, so that their `norm` is at most `limit`."
  [grads limit]
  (let [op "clip-by-norm"]
    (tree/like grads (Grad/clipByNorm (tree/->java op grads) (args/real op limit)))))
