(ns ^:no-doc tenon.internal.grad
  "Gives Clojure's functions, of nested maps and vectors, to `Grad`."
  (:require [tenon.internal.args :as args]
            [tenon.internal.scope :as scope]
            [tenon.internal.tree :as tree])
  (:import (dev.tenon Grad Grad$Rule Scope Tensor)
           (java.util.function Function)))

(set! *warn-on-reflection* true)

(defn- function ^Function [f]
  (reify Function (apply [_ value] (f value))))

(defn callable
  "Returns `f`, which must be a function."
  [op f]
  (if (ifn? f) f (args/expected op "a function" f)))

(defn- loss [op value]
  (cond
    (instance? Tensor value) value
    (vector? value) (args/refuse op "the function must give one tensor; for [loss aux], use "
                                 "value-and-grad with {:aux true}")
    :else (args/expected op "a tensor from the function, since a plain number has no gradient"
                         value)))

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
    (Grad/withAux (loss op value) [(volatile! aux) (.found (scope/search op aux))])))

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
  (function #(let [result (vreset! seen (f (tree/like model %)))]
               (or (tree/at-tensors op result result)
                   (args/expected op "a tensor in the function's result" result)))))

(defn vjp
  "Returns the :value of `f`, and its :pullback."
  [op f parameters]
  (let [result (volatile! nil)
        pullback (Grad/vjp (nesting-of op f parameters result) (tree/->java op parameters))
        value (tree/like @result (.value pullback))
        pull #(tree/like parameters (.apply pullback (tree/at-tensors op value %)))]
    ;; A scope looks into metadata, and so keeps what the function needs.
    {:value value :pullback (with-meta pull {::saved pullback})}))

(defn- ruled
  "Only the tensors among the arguments go through Java. `f` gets the others as they are."
  [op f arguments wrap]
  (if (tree/tensors? arguments)
    (let [result (volatile! nil)
          ^Function wrapped (wrap (nesting-of op #(apply f %) arguments result)
                                  #(tree/like @result %))
          value (.apply wrapped (tree/at-tensors op arguments arguments))]
      (tree/like @result value))
    (apply f arguments)))

(defn checkpoint
  "Calls `f` so that it runs again for the gradient, with the bindings that it has now."
  [op f arguments]
  (ruled op (bound-fn* f) arguments (fn [forward _] (Grad/checkpoint forward))))

(defn with-rule
  "Calls `f`, whose gradients `rule` gives."
  [op f rule arguments]
  (let [rule (bound-fn* rule)]
    (ruled op f arguments
           (fn [forward ->result]
             (Grad/withRule
              forward
              (reify Grad$Rule
                (apply [_ in out cotangent]
                  (let [grads (rule (tree/like arguments in) (->result out) (->result cotangent))]
                    (when-not (and (sequential? grads) (= (count grads) (count arguments)))
                      (args/expected op "a vector with a gradient for each argument" grads))
                    (tree/at-tensors op arguments grads)))))))))
