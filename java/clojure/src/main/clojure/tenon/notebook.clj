(ns tenon.notebook
  "Shows tensors in Clay and the other notebooks that follow Kindly's convention. A tensor can't
  have metadata, so these functions return a value that has it, and that holds no tensor. For a
  table, see `tenon.table/->maps`."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]]
            [tenon.internal.print :as print]))

(set! *warn-on-reflection* true)

(defn- wrapped
  "Kindly's form for a value that can't have metadata."
  [kind value]
  (with-meta [value] {:kindly/kind kind :kindly/options {:wrapped-value true}}))

(defn text
  "Shows `x` in NumPy's layout. The options are those of `tenon.core/set-print-options!`."
  ([x] (text x nil))
  ([x opts] (wrapped :kind/code (print/text "text" (data/coerce "text" x) opts))))

(defn image
  "Shows `pixels` as a picture, such as those from `tenon.image/read` or `tenon.image/heat-map`."
  [pixels]
  ;; Loaded late, so that text can be shown without java.desktop.
  (wrapped :kind/image ((requiring-resolve 'tenon.image/->image) pixels)))
