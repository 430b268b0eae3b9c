(ns ^:no-doc tenon.internal.grad
  "Gives Clojure's functions, of nested maps and vectors, to `Grad`."
  (:require [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.scope :as scope]
            [tenon.internal.tree :as tree])
  (:import (dev.tenon Grad Grad$Rule Scope)
           (java.util.function Function)))

(set! *warn-on-reflection* true)

(defn- function ^Function [f]
  (reify Function (apply [_ value] (f value))))

(defn callable
  "Returns `f`, which must be a function."
  [op f]
  (if (ifn? f) f (args/expected op "a function" f)))

(defn- loss [op value]
  (if (vector? value)
    (args/refuse op "the function must give one number; for [loss aux], use value-and-grad with "
                 "{:aux true}")
    (data/coerce op value)))

(defn gradient
  "Returns the gradient of `f` by its first argument."
  [op f parameters more]
  (with-open [scope (Scope/open)]
    (->> (tree/->java op parameters)
         (Grad/grad (function #(loss op (apply f (tree/like parameters %) more))))
         (tree/like parameters)
         (scope/keep-all op scope))))

(defn- with-aux [op result]
  (when-not (and (sequential? result) (= 2 (count result)))
    (args/expected op "[loss aux] from the function" result))
  (let [[value aux] result]
    ;; Java can't see into an atom or a delay, so it is shown what they hold.
    (Grad/withAux (data/coerce op value) [(volatile! aux) (.found (scope/search op aux))])))

(defn value-and-gradient
  "Returns the :value of `f` and its :grads; and the :aux, if `f` gives one."
  [op f aux? parameters more]
  (with-open [scope (Scope/open)]
    (let [at (tree/->java op parameters)
          call #(apply f (tree/like parameters %) more)]
      (scope/keep-all
       op
       scope
       (if aux?
         (let [result (Grad/valueAndGradWithAux (function #(with-aux op (call %))) at)]
           {:value (.value result)
            :grads (tree/like parameters (.grads result))
            :aux @(first (.aux result))})
         (let [result (Grad/valueAndGrad (function #(loss op (call %))) at)]
           {:value (.value result) :grads (tree/like parameters (.grads result))}))))))

(defn- nesting-of
  "Returns a function for Java that calls `f`, and notes its result in the volatile `seen`."
  [op f model seen]
  (function #(tree/->java op (vreset! seen (f (tree/like model %))))))

(defn vjp
  "Returns the :value of `f`, and its :pullback."
  [op f parameters]
  (let [result (volatile! nil)
        pullback (Grad/vjp (nesting-of op f parameters result) (tree/->java op parameters))
        pull #(tree/like parameters (.apply pullback (tree/->java op %)))]
    {:value (tree/like @result (.value pullback))
     ;; A scope looks into metadata, and so keeps what the function needs.
     :pullback (with-meta pull {::saved pullback})}))

(defn- ruled [op f arguments wrap]
  (let [arguments (vec arguments)
        ;; As a map, or Java would get a few numbers as one tensor.
        model (zipmap (range) arguments)
        in-order #(mapv % (range (count arguments)))
        result (volatile! nil)
        ^Function wrapped (wrap (nesting-of op #(apply f (in-order %)) model result)
                                #(in-order (tree/like model %))
                                #(tree/like @result %))
        value (.apply wrapped (tree/->java op model))]
    (tree/like @result value)))

(defn checkpoint
  "Calls `f` so that it runs again for the gradient."
  [op f arguments]
  (ruled op f arguments (fn [forward _ _] (Grad/checkpoint forward))))

(defn with-rule
  "Calls `f`, whose gradients `rule` gives."
  [op f rule arguments]
  (ruled op f arguments
         (fn [forward ->arguments ->result]
           (Grad/withRule
            forward
            (reify Grad$Rule
              (apply [_ in out cotangent]
                (let [grads (rule (->arguments in) (->result out) (->result cotangent))]
                  (when-not (and (sequential? grads) (= (count grads) (count arguments)))
                    (args/expected op "a vector with a gradient for each argument" grads))
                  (tree/->java op (zipmap (range) grads)))))))))
