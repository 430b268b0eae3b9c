(ns ^:no-doc tenon.internal.files
  "Chooses among the overloads of a method that reads or writes."
  (:require [clojure.java.io :as io]
            [tenon.internal.args :as args])
  (:import (java.io InputStream OutputStream)
           (java.net URI URL)))

(set! *warn-on-reflection* true)

(defmacro reading
  "Calls the overload of a static method that suits the symbol `source`."
  [op method source & more]
  (let [stream (with-meta (gensym "stream") {:tag `InputStream})]
    `(args/loading
      (cond
        (args/path ~source) (~method (args/path ~source) ~@more)
        (instance? InputStream ~source) (let [~stream ~source] (~method ~stream ~@more))
        (or (bytes? ~source) (instance? URL ~source) (instance? URI ~source))
        (with-open [~stream (io/input-stream ~source)] (~method ~stream ~@more))
        :else (args/expected ~op "a path, a URL, bytes or an InputStream" ~source)))))

(defmacro writing
  "Calls the overload of a static method that suits the symbol `target`."
  [op method target & more]
  (let [stream (with-meta (gensym "stream") {:tag `OutputStream})]
    `(args/loading
      (if-let [path# (args/path ~target)]
        (~method path# ~@more)
        (let [~stream (args/instance ~op OutputStream "a path or an OutputStream" ~target)]
          (~method ~stream ~@more))))))
