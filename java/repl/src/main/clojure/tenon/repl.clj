(ns tenon.repl
  "The REPL of `./dev repl`: Clojure's own, with line editing and with Ctrl-C as an interrupt."
  (:require [clojure.main :as main]
            [clojure.pprint :as pprint]
            [clojure.string :as str]
            [tenon.core :as t])
  (:import (clojure.lang LineNumberingPushbackReader)
           (dev.tenon NativeLoadError)
           (java.io StringReader)
           (java.util List)
           (org.jline.reader Candidate Completer EOFError EndOfFileException LineReader
                             LineReader$Option LineReaderBuilder ParsedLine Parser$ParseContext
                             UserInterruptException)
           (org.jline.reader.impl DefaultParser)
           (org.jline.terminal Terminal Terminal$Signal Terminal$SignalHandler TerminalBuilder)))

(set! *warn-on-reflection* true)

(def ^:private aliases
  '[[tenon.core :as t]
    [tenon.cuda :as cuda]
    [tenon.fft :as fft]
    [tenon.image :as image]
    [tenon.io :as tio]
    [tenon.linalg :as linalg]
    [tenon.nn :as nn]
    [tenon.optim :as optim]
    [tenon.table :as table]])

(defn- start []
  (apply require (concat main/repl-requires aliases))
  (try
    (t/load!)
    (println "Tenon is loaded, as t, nn, optim, linalg, fft, tio, table, image and cuda."
             "Ctrl-C interrupts; Ctrl-D leaves.")
    (println "Try (t/sum [[1 2] [3 4]] {:axis 0}), (doc t/get) or (t/doctor).")
    (catch NativeLoadError failure (println (ex-message failure)))))

(defn- unfinished?
  "Returns whether `text` ends within a form."
  [text]
  (let [in (LineNumberingPushbackReader. (StringReader. text))]
    (try
      (binding [*suppress-read* true *read-eval* false]
        (while (not= ::end (read {:eof ::end :read-cond :allow} in))))
      (catch RuntimeException failure
        (str/starts-with? (str (ex-message (ex-cause failure))) "EOF while reading")))))

(defn- parser []
  (doto (proxy [DefaultParser] []
          (isDelimiterChar [^CharSequence text position]
            (str/includes? " \t\n,()[]{}'`@~" (str (.charAt text (int position)))))
          (parse [text cursor context]
            (when (and (= Parser$ParseContext/ACCEPT_LINE context) (unfinished? text))
              (throw (EOFError. -1 -1 "unfinished form")))
            (let [^DefaultParser this this]
              (proxy-super parse text cursor context))))
    (.setQuoteChars (char-array 0))
    (.setEscapeChars (char-array 0))))

(defn- completions [word]
  (let [[_ qualifier] (re-matches #"([^/]+)/.*" word)]
    (if qualifier
      (for [label (some-> (or ((ns-aliases *ns*) (symbol qualifier)) (find-ns (symbol qualifier)))
                          ns-publics
                          keys)]
        (str qualifier "/" label))
      (map str (concat (keys (ns-map *ns*)) (keys (ns-aliases *ns*)))))))

(defn- line-reader
  ^LineReader [^Terminal terminal]
  (-> (LineReaderBuilder/builder)
      (.terminal terminal)
      (.parser (parser))
      (.completer (reify Completer
                    (complete [_ _ line candidates]
                      (doseq [^String text (completions (.word ^ParsedLine line))]
                        (.add ^List candidates (Candidate. text))))))
      (.variable LineReader/SECONDARY_PROMPT_PATTERN "%P ")
      (.option LineReader$Option/DISABLE_EVENT_EXPANSION true)
      (.build)))

(defn- form-reader
  "Returns a :read for `clojure.main/repl` that takes its text from the terminal."
  [^LineReader lines]
  (let [pending (volatile! (LineNumberingPushbackReader. (StringReader. "")))]
    (fn [request-prompt request-exit]
      (let [^LineNumberingPushbackReader in @pending]
        (try
          (let [form (read {:eof request-prompt :read-cond :allow} in)]
            (when (identical? form request-prompt)
              (Thread/interrupted)
              (let [text (.readLine lines (str (ns-name *ns*) "=> "))]
                (vreset! pending (LineNumberingPushbackReader. (StringReader. text)))))
            form)
          (catch UserInterruptException _ request-prompt)
          (catch EndOfFileException _ request-exit)
          (catch RuntimeException failure
            (vreset! pending (LineNumberingPushbackReader. (StringReader. "")))
            (throw failure)))))))

(defn- interrupter
  "Returns a handler that interrupts `thread`, and stops it by force if it ignored the last time."
  [^Thread thread]
  (reify Terminal$SignalHandler
    (handle [_ _]
      (if (.isInterrupted thread)
        (try
          (.stop thread)
          (catch Throwable _ (println "\nThis JDK can't stop a thread by force. Ctrl-\\ quits.")))
        (do (.interrupt thread)
            (Thread/sleep 500)
            (when (.isInterrupted thread)
              (println "\nStill running. Ctrl-C again stops it by force.")))))))

(defn- report [failure]
  (let [cause (main/root-cause failure)]
    (if (or (instance? InterruptedException cause) (instance? ThreadDeath cause))
      (println "\nInterrupted.")
      (main/repl-caught failure))))

(defn- terminal-repl []
  (with-open [terminal (.build (TerminalBuilder/builder))]
    (.handle terminal Terminal$Signal/INT (interrupter (Thread/currentThread)))
    (.handle terminal Terminal$Signal/QUIT (reify Terminal$SignalHandler
                                             (handle [_ _] (System/exit 131))))
    (main/repl :init start
               :need-prompt (constantly false)
               :prompt (fn [])
               :read (form-reader (line-reader terminal))
               :print #(binding [pprint/*print-right-margin* (max 72 (.getWidth terminal))]
                         (pprint/pprint %))
               :caught report)))

(defn -main
  "Runs the REPL until its input ends."
  []
  (binding [*ns* (the-ns 'user)]
    (if (System/console)
      (terminal-repl)
      (main/repl :init start :print pprint/pprint)))
  (shutdown-agents))
