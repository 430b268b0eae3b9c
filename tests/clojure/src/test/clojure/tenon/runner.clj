(ns tenon.runner
  "Runs deftests one at a time, for NamespacesTest."
  (:require [clojure.string :as str]
            [clojure.test :as test])
  (:import (java.io StringWriter)))

(defn tests-in [file-names]
  (vec (for [file file-names
             :when (str/ends-with? file "_test.clj")
             :let [lib (symbol (str "tenon." (str/replace file "_test.clj" "-test")))]
             [_ test-var] (do (require lib) (sort (ns-interns lib)))
             :when (:test (meta test-var))]
         test-var)))

(defn complaints
  "Runs a test, and returns what clojure.test says of its failures."
  [test-var]
  (binding [test/*test-out* (StringWriter.)
            test/*report-counters* (ref test/*initial-report-counters*)]
    (test/test-var test-var)
    (str test/*test-out* (when (zero? (:pass @test/*report-counters*)) "no assertion passed"))))
