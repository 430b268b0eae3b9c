(ns ^:no-doc tenon.internal.report
  "Diagnoses as Clojure data."
  (:require [tenon.internal.args :as args])
  (:import (dev.tenon Report Tenon)
           (dev.tenon.internal Json)
           (java.util List Map)))

(set! *warn-on-reflection* true)

(defn- persistent [json]
  (condp instance? json
    Map (into {} (map (fn [[field value]] [(keyword field) (persistent value)])) json)
    List (mapv persistent json)
    json))

(defn ->data
  "Returns what the report's JSON holds, with keyword keys."
  [^Report report]
  (persistent (Json/parse (.toJson report))))

(defn explain
  "Returns the report on a throwable, or on the file of a library or jar."
  ^Report [op subject]
  (args/loading
   (if (instance? Throwable subject)
     (Tenon/explain ^Throwable subject)
     (if-let [path (args/path subject)]
       (Tenon/explain path)
       (args/expected op "a throwable, or a library's path" subject)))))
