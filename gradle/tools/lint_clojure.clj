;; usage: lint_clojure.clj CLASSES FOLDER..
;; Compiles the namespaces in the folders, which are on the class path, and fails if the compiler
;; warns or a rule below is broken. Tests need neither type hints nor docstrings.
(ns lint-clojure
  (:require [clojure.java.io :as io]
            [clojure.string :as str])
  (:import (java.io File StringWriter)))

(def line-width 100)

(defn sources [folder]
  (for [^File file (sort (file-seq (io/file folder)))
        :let [text (when (str/ends-with? (.getName file) ".clj") (slurp file))]
        :when (some-> text (str/starts-with? "(ns "))]
    {:file file
     :text text
     :ns-form (read-string text)
     :test? (= "test" (.getName (.getParentFile (io/file folder))))}))

(defn compiler-faults [{[_ lib] :ns-form test? :test?} classes]
  (let [warnings (StringWriter.)]
    (binding [*err* warnings *compile-path* classes *warn-on-reflection* false]
      (if test? (require lib) (compile lib)))
    (remove str/blank? (str/split-lines (str warnings)))))

(defn layout-faults [{:keys [text]}]
  (for [[index line] (map-indexed vector (str/split-lines text))
        [broken? fault] [[(> (count line) line-width) (str "is wider than " line-width)]
                         [(re-find #"\t| $" line) "has a tab or a trailing space"]]
        :when broken?]
    (str "line " (inc index) " " fault)))

(defn unused [{:keys [text ns-form]}]
  (let [lib (second ns-form)
        clauses (fn [kind] (mapcat rest (filter #(and (seq? %) (= kind (first %))) ns-form)))
        requires (map #(apply hash-map (rest %)) (clauses :require))
        tokens (frequencies (re-seq #"[^\s()\[\]{}\"'`~@^#,]+" text))
        mentions (fn [item] (reduce + (for [[token n] tokens
                                            :when (= (str item) (str/replace token #"/.+|\.$" ""))]
                                        n)))]
    (for [item (concat (keep :as requires)
                       (mapcat :refer requires)
                       (mapcat rest (clauses :import))
                       (remove (ns-publics lib) (keys (ns-interns lib))))
          :when (< (mentions item) 2)]
      (str item " is never used"))))

(defn documentation-faults [{[_ lib] :ns-form :keys [text]}]
  (concat
   (when-not (str/includes? text "(set! *warn-on-reflection* true)")
     ["*warn-on-reflection* is not set"])
   (for [[label public-var] (sort (ns-publics lib))
         :when (not (str/includes? (str label) ".proxy$"))
         field (if (fn? @public-var) [:doc :arglists] [:doc])
         :when (empty? (field (meta public-var)))]
     (str label " has no " field))))

(let [[classes & folders] *command-line-args*
      _ (.mkdirs (io/file classes))
      faults (for [source (mapcat sources folders)
                   fault (concat (compiler-faults source classes)
                                 (layout-faults source)
                                 (unused source)
                                 (when-not (:test? source) (documentation-faults source)))]
               (str (:file source) ": " fault))]
  (binding [*out* *err*]
    (run! println faults))
  (System/exit (if (seq faults) 1 0)))
