(ns ^:no-doc tenon.internal.errors
  "Words an error for the Clojure function that was called, rather than for what that called."
  (:refer-clojure :exclude [defn])
  (:require [clojure.core :as core]
            [clojure.string :as str]
            [tenon.internal.args :as args]))

(set! *warn-on-reflection* true)

(def ^:private remedies
  "Java's advice on a closed tensor, and Clojure's."
  {#"Pass it to the scope's keep .* scope of its own"
   (str "Return it from with-scope or pass it to detach!, or make it within outside if it is a "
        "constant or is cached. loop and a function given to grad have scopes of their own")
   #"close\(\) was called on it(.*) in a SharedTensor" "close! was called on it$1 in shared"})

(defn- thrower [^Throwable failure]
  (str (some-> ^StackTraceElement (first (.getStackTrace failure)) .getClassName)))

(defn- kebab-case [label]
  (str/replace label #"[A-Z]" #(str "-" (str/lower-case %))))

(defn- renamed
  "A Java method that sets an option has that option's name, which must stay in the message."
  [message op opts]
  (let [[_ method more] (re-matches #"(?s)((?:[A-Z]\w*\.)?[A-Z]?[a-z]\w*)((?:\(|: ).*)" message)
        option (some-> method kebab-case keyword)]
    (cond
      (nil? method) message
      (and (contains? opts option) (str/starts-with? more ":"))
      (str op ": the option " option (subs more 1))
      :else (str op more))))

(defn- with-option
  "Names the option that holds the refused value, unless another argument holds that value too."
  [message op opts others]
  (let [start (str op ": needs ")
        refused? #(str/ends-with? message (str ", not " (args/describe %)))
        ;; An argument may be endless, and a value of interest is near its start.
        holds? #(some refused? (take 100 (tree-seq coll? seq %)))
        [option & more] (for [[option value] opts
                              :when (and (some? value) (holds? value))]
                          option)]
    (if (and (str/starts-with? message start) option (not more) (not-any? holds? others))
      (str op ": the option " option " needs " (subs message (count start)))
      message)))

(core/defn reworded
  "Returns the exception for `op` to throw. `callees` are the public functions that it calls, and
  `others` its arguments but for `opts`. What the caller's own code threw stays as it is."
  [^RuntimeException failure op callees opts others]
  (let [message (str (ex-message failure))
        opts (when (map? opts) opts)
        subject (re-find #"^[^\s(:]+" message)
        origin (thrower failure)
        from-java? (str/starts-with? origin "dev.tenon.")
        better (cond
                 from-java? (reduce-kv str/replace (renamed message op opts) remedies)
                 (not (str/starts-with? origin "tenon.internal.")) message
                 (contains? callees subject) (str op (subs message (count subject)))
                 :else (with-option message op opts others))
        ;; A REPL shows only the innermost cause, so the first wording can't be one.
        cause (ex-cause failure)]
    ;; One from Java is always made anew, so that no function further out takes it for its own.
    (condp = (when (or from-java? (not= message better)) (class failure))
      IllegalArgumentException (IllegalArgumentException. ^String better ^Throwable cause)
      IllegalStateException (IllegalStateException. ^String better ^Throwable cause)
      failure)))

(defn- public-functions-in [body]
  (set (for [form (tree-seq coll? seq body)
             :when (simple-symbol? form)
             :let [found (.findInternedVar ^clojure.lang.Namespace *ns* form)]
             :when (:arglists (meta found))]
         (name form))))

(defn- guarded [op [parameters & body]]
  (let [opts (some #{'opts} parameters)
        others (when opts (filterv #(and (symbol? %) (not ('#{& opts} %))) parameters))]
    `(~parameters
      (try
        ~@body
        (catch RuntimeException failure#
          (throw (reworded failure# ~op ~(disj (public-functions-in body) op) ~opts ~others)))))))

(defn- shorthand?
  "Returns whether an arity only passes its arguments on to another, with no options."
  [label [parameters & body]]
  (= body [`(~label ~@parameters nil)]))

(defmacro defn
  "Like clojure.core's, for a public function whose errors are `reworded`. Its map of options, if it
  has one, must be named opts."
  [label & more]
  (let [[heading arities] (split-with (some-fn string? map?) more)
        arities (if (vector? (first arities)) [arities] arities)]
    `(core/defn ~label
       ~@heading
       ~@(map #(if (shorthand? label %) % (guarded (name label) %)) arities))))
