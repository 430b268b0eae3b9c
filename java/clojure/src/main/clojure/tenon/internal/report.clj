(ns ^:no-doc tenon.internal.report
  "Diagnoses as Clojure data."
  (:require [tenon.internal.args :as args])
  (:import (dev.tenon LoadCheck Report Tenon)
           (dev.tenon.internal.interop Reports)
           (java.io File)
           (java.nio.file Path)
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
  (persistent (Reports/data report)))

(defn- as-path ^Path [op value]
  (or (args/path value) (args/expected op "a throwable, or a library's path" value)))

(defn- as-text ^String [op value]
  (if (or (string? value) (keyword? value))
    (name value)
    (args/expected op "a string" value)))

(defn- each [value]
  (cond (nil? value) [] (sequential? value) value :else [value]))

(defn- load-check ^LoadCheck [op paths opts]
  (let [{:keys [class-path platform root search-path ignore]}
        (args/options op opts [:class-path :platform :root :search-path :ignore])
        paths (if (sequential? paths) paths [paths])]
    (as-> (LoadCheck/of (into-array Path (map #(as-path op %) paths))) check
      (reduce #(.classPath ^LoadCheck %1 (as-text op %2)) check (each class-path))
      (reduce #(.platform ^LoadCheck %1 (as-text op %2)) check (each platform))
      (reduce #(.searchPath ^LoadCheck %1 (as-path op %2)) check (each search-path))
      (reduce #(.ignore ^LoadCheck %1 (as-text op %2)) check (each ignore))
      (if root (.root ^LoadCheck check (as-path op root)) check))))

(defn- trace?
  "Returns whether `value` is pasted text. A path seldom has a line break or a colon and a space."
  [value]
  (and (string? value)
       (re-find #"\n|: |\w(Error|Exception)\b(?![./\\])" value)
       (not (.exists (File. ^String value)))))

(defn explain
  "Returns the report on a throwable, on its text, or on the files of an application."
  ^Report [op subject opts]
  (args/loading
   (cond
     (instance? Throwable subject) (do (args/options op opts []) (Tenon/explain ^Throwable subject))
     (and (nil? opts) (trace? subject)) (Reports/ofLog subject)
     (or opts (sequential? subject)) (Tenon/explain (load-check op subject opts))
     :else (Tenon/explain (as-path op subject)))))
