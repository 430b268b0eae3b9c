(ns tenon.text
  "Embeddings, reranking and tokens, with models from Hugging Face.

      (def model (text/embedder (text/fetch \"sentence-transformers/all-MiniLM-L6-v2\")))
      (text/embed model [\"A tenon fits its mortise.\" \"It rains.\"])

  Models and tokenizers are safe to share between threads, and belong to no scope. They last until
  they are closed, as by `with-open`, or forgotten."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.errors :refer [defn]])
  (:import (dev.tenon DType Encoding Tensor Tokenizer Tokenizer$Options)
           (dev.tenon.models Embedder ModelHub ModelHub$Options ModelHub$Progress Reranker)
           (java.nio.file Path)
           (java.util List)))

(set! *warn-on-reflection* true)

(defn- as-path ^Path [op value]
  (or (args/path value) (args/expected op "a path" value)))

(defn- as-texts ^List [op texts]
  (if (or (sequential? texts) (instance? List texts) (nil? texts))
    (mapv #(args/text op %) texts)
    (args/expected op "a sequence of strings" texts)))

(defn- as-int [op value]
  (let [number (args/integer op value)]
    (if (<= Integer/MIN_VALUE number Integer/MAX_VALUE)
      (int number)
      (args/expected op "an integer of 32 bits" value))))

(defn- encoding->map [^Encoding encoding]
  {:ids (mapv long (.ids encoding))
   :type-ids (mapv long (.typeIds encoding))
   :truncated? (.isTruncated encoding)})

;;; Models

(defn fetch
  "Returns the folder of a model such as \"owner/name\", which it downloads once.

  Options: :revision (\"main\"), :cache (a folder; by default, within HF_HOME), and :progress, a
  function of a file's name, the bytes so far and the bytes in all."
  (^Path [model-name] (fetch model-name nil))
  (^Path [model-name opts]
   (let [{:keys [revision cache progress]} (args/options "fetch" opts [:revision :cache :progress])
         listener (reify ModelHub$Progress
                    (update [_ file done total] (progress file done total)))
         ^ModelHub$Options options (cond-> (ModelHub$Options/defaults)
                                     revision (.revision (args/text "fetch" revision))
                                     cache (.cache (as-path "fetch" cache))
                                     progress (.progress listener))]
     (ModelHub/fetch (args/text "fetch" model-name) options))))

(defn- device-option [op opts]
  (args/device op (or (:device (args/options op opts [:device])) :best)))

(defn embedder
  "Reads a model for `embed` from its folder. Options: :device (:best)."
  (^Embedder [folder] (embedder folder nil))
  (^Embedder [folder opts]
   (args/loading (Embedder/load (as-path "embedder" folder) (device-option "embedder" opts)))))

(defn reranker
  "Reads a cross-encoder for `score` from its folder. Options: :device (:best)."
  (^Reranker [folder] (reranker folder nil))
  (^Reranker [folder opts]
   (args/loading (Reranker/load (as-path "reranker" folder) (device-option "reranker" opts)))))

(defn- prompted ^Embedder [op model opts]
  (let [^Embedder model (args/instance op Embedder "an embedder" model)
        prompt (:prompt (args/options op opts [:prompt]))]
    (cond
      (nil? prompt) model
      (= :query prompt) (.forQueries model)
      (= :document prompt) (.forDocuments model)
      (string? prompt) (.withPrompt model prompt)
      :else (args/expected op ":query, :document or a string as its :prompt" prompt))))

(defn embed
  "Returns the vector of a string, or a row for each string of a sequence, as a tensor on the CPU.

  Options: :prompt, to put before each text: :query or :document for the model's own, or a string."
  (^Tensor [model texts] (embed model texts nil))
  (^Tensor [model texts opts]
   (let [model (prompted "embed" model opts)]
     (if (string? texts)
       (Tensor/fromNested (.embed model ^String texts))
       (let [rows (.embed model (as-texts "embed" texts))]
         (if (seq rows)
           (Tensor/fromNested rows)
           (Tensor/zeros DType/FLOAT32 (long-array [0 (.dimension model)]))))))))

(defn score
  "Returns a tensor with a logit for each of `texts`: the greater, the better it answers `query`."
  ^Tensor [model query texts]
  (let [^Reranker model (args/instance "score" Reranker "a reranker" model)]
    (Tensor/fromNested (.score model (args/text "score" query) (as-texts "score" texts)))))

(defn tokens
  "Returns what a model reads, as `encode` does, and so whether it is cut. An embedder takes a text
  and the options of `embed`, and a reranker a query and a text."
  ([model text] (tokens model text nil))
  ([model text more]
   (encoding->map
    (if (instance? Reranker model)
      (.tokenize ^Reranker model (args/text "tokens" text) (args/text "tokens" more))
      (.tokenize (prompted "tokens" model more) (args/text "tokens" text))))))

(defn info
  "Returns a model's :device, :max-tokens and, for an embedder, :dimension; or a tokenizer's
  :vocabulary-size."
  [model]
  (condp instance? model
    Embedder (let [^Embedder model model]
               {:device (args/device-keyword (.device model))
                :max-tokens (.maxTokens model)
                :dimension (.dimension model)})
    Reranker (let [^Reranker model model]
               {:device (args/device-keyword (.device model)) :max-tokens (.maxTokens model)})
    Tokenizer {:vocabulary-size (.vocabularySize ^Tokenizer model)}
    (args/expected "info" "a model or a tokenizer" model)))

;;; Tokens

(defn tokenizer
  "Reads a tokenizer.json, BERT's vocab.txt, or a folder with either."
  ^Tokenizer [path]
  (args/loading (Tokenizer/read (as-path "tokenizer" path))))

(defn- as-tokenizer ^Tokenizer [op value]
  (args/instance op Tokenizer "a tokenizer" value))

(defn- encoding-options ^Tokenizer$Options [op opts]
  (let [{:keys [max-tokens special-tokens?] :or {special-tokens? true}}
        (args/options op opts [:max-tokens :special-tokens?])]
    (cond-> (Tokenizer$Options/defaults)
      max-tokens (.maxTokens (int (as-int op max-tokens)))
      (not special-tokens?) (.withoutSpecialTokens))))

(defn encode
  "Returns the :ids and :type-ids of a string, and whether they are :truncated?.

  Options: :max-tokens, with the special ones, and :special-tokens? (true)."
  ([tokenizer text] (encode tokenizer text nil))
  ([tokenizer text opts]
   (encoding->map (.encode (as-tokenizer "encode" tokenizer)
                           (args/text "encode" text)
                           (encoding-options "encode" opts)))))

(defn encode-pair
  "As `encode`, for two strings as one sequence. A limit cuts the end of the longer."
  ([tokenizer first-text second-text] (encode-pair tokenizer first-text second-text nil))
  ([tokenizer first-text second-text opts]
   (encoding->map (.encode (as-tokenizer "encode-pair" tokenizer)
                           (args/text "encode-pair" first-text)
                           (args/text "encode-pair" second-text)
                           (encoding-options "encode-pair" opts)))))

(defn decode
  "Returns the text of a sequence of ids, without the special tokens."
  [tokenizer ids]
  (.decode (as-tokenizer "decode" tokenizer) (int-array (mapv #(as-int "decode" %) ids))))

(defn decoding
  "Returns a transducer from ids to pieces of text, none of which splits a character."
  [tokenizer]
  (let [tokenizer (as-tokenizer "decoding" tokenizer)]
    (fn [step]
      (let [decoder (.decoder tokenizer)
            give (fn [result piece] (if (= "" piece) result (step result piece)))]
        (fn
          ([] (step))
          ([result] (step (unreduced (give result (.finish decoder)))))
          ([result id] (give result (.next decoder (int (as-int "decoding" id))))))))))

(defn token-id
  "Returns the id of a token as the vocabulary spells it, such as \"[SEP]\", or nil."
  [tokenizer token]
  (let [id (.id (as-tokenizer "token-id" tokenizer) (args/text "token-id" token))]
    (when (.isPresent id) (long (.getAsInt id)))))
