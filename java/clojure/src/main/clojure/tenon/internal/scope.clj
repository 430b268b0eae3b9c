(ns ^:no-doc tenon.internal.scope
  "Finds the tensors in a value, so that a scope can spare them."
  (:require [tenon.internal.holders :as holders])
  (:import (dev.tenon Scope Scope$Computation)
           (dev.tenon.internal.interop Searched Values)))

(set! *warn-on-reflection* true)

(defn search
  "Searches `value` as Java's scopes do, realising what is lazy."
  ^Values [op value]
  (Values/in value (holders/opener op)))

(defn now
  "Returns the time for `keep-all`, to be taken before a scope makes its first tensor."
  []
  (Searched/now))

(defn keep-all
  "Moves the tensors in `value` to the scope around `scope`, and returns `value`. Given when the
  scope `opened`, it doesn't search again what is older than that."
  ([op scope value]
   (.keepIn (search op value) scope)
   value)
  ([op scope opened value]
   (.keepIn (Values/since (long opened) value (holders/opener op)) scope)
   value))

(defn outside
  "Calls `f` as if this thread had no scope."
  [f]
  (Scope/outside (reify Scope$Computation (call [_] (f)))))

(def ^:private items-per-step
  "How much searching each step of a loop pays for. A larger state is searched less often, or a
  loop that collects its results would take quadratic time."
  1024)

(defn sweeper
  "Returns a function of a loop's state that frees the other tensors of `scope`."
  [op ^Scope scope]
  (let [steps-to-skip (volatile! 0)]
    (fn [state]
      ;; Since JDK 20, a REPL has no other way to stop a loop.
      (when (Thread/interrupted)
        (throw (InterruptedException. (str op ": interrupted"))))
      (if (pos? @steps-to-skip)
        (vswap! steps-to-skip dec)
        (let [survivors (search op state)]
          (vreset! steps-to-skip (quot (.itemsMet survivors) items-per-step))
          (.retainOnly scope (.found survivors)))))))
