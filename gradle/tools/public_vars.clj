;; Prints each public var of the namespaces named on the command line, and then each number of
;; arguments that it takes, one a line. "many" stands for more than any fixed arity has.
(doseq [^String lib *command-line-args*
        :let [lib (doto (symbol lib) require)]
        [var-name public-var] (ns-publics lib)
        :let [{:keys [arglists macro]} (meta public-var)
              label (str (if macro "macro " "var ") lib "/" var-name)]]
  (println label)
  (doseq [parameters arglists
          :let [fixed (count (take-while #(not= '& %) parameters))]
          arity (if (< fixed (count parameters)) (conj (range fixed 21) "many") [fixed])]
    (println label "with" arity "arguments")))
