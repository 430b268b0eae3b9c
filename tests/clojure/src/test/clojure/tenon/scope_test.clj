(ns tenon.scope-test
  (:require [clojure.test :refer [are deftest is]]
            [tenon.checks :refer [about gives refuses]]
            [tenon.core :as t])
  (:import (java.util ArrayList HashMap Optional)))

(defrecord Layer [weight])

(deftest with-scope-keeps-what-it-returns-and-frees-the-rest
  (are [wrap unwrap] (let [temporary (volatile! nil)
                           result (t/with-scope
                                    (vreset! temporary (t/tensor 1))
                                    (wrap (t/+ @temporary 1)))]
                       (and (t/closed? @temporary) (= 2 (t/item (unwrap result)))))
    identity identity
    (fn [x] {:a [#{(list x)}]}) (comp ffirst first :a)
    (fn [x] {x :key}) ffirst
    ->Layer :weight
    (fn [x] (with-meta [] {:x x})) (comp :x meta)
    (fn [x] (HashMap. {:a (ArrayList. [x])})) (comp first :a)
    (fn [x] (into-array [x])) first
    (fn [x] (Optional/of x)) #(.get %)
    atom deref
    reduced deref
    (fn [x] (delay (t/* x 1))) deref
    (fn [x] (map #(map (partial t/* x) [%]) [1])) ffirst
    (fn [x] (nth (iterate vector x) 100000)) #(nth (iterate first %) 100000)
    (fn [x] (let [ring (atom nil)] (reset! ring [x ring]) ring)) (comp first deref)))

(deftest scopes-nest
  (let [outside (t/tensor 1)
        [kept detached] (map volatile! [nil nil])]
    (t/with-scope
      (vreset! kept (t/with-scope (vreset! detached (t/detach! {:x (t/tensor 3)})) (t/tensor 2)))
      (is (identical? outside (t/with-scope outside)))
      (is (not (t/closed? @kept))))
    (is (= [false true false] (map t/closed? [outside @kept (:x @detached)])))))

(deftest a-constant-made-on-first-use-outlives-the-scope
  (let [constant (delay (t/outside (t/tensor 2)))]
    (dotimes [_ 2] (gives (t/with-scope (t/* @constant 3)) 6))))

(deftest adopting-another-threads-result
  (let [result @(future {:x (t/with-scope (t/tensor 1))})]
    (t/with-scope (gives (t/adopt! result) {:x 1}) nil)
    (is (t/closed? (:x result)))))

(deftest a-reader-keeps-what-it-acquired
  (with-open [holder (t/shared [1 2])]
    (let [earlier (t/acquire holder)]
      (t/with-scope (t/share! holder (t/tensor [3])))
      (gives [earlier (t/acquire holder)] [[1 2] [3]]))))

(deftest a-failure-frees-everything
  (let [made (volatile! nil)]
    (is (thrown? ArithmeticException (t/with-scope (vreset! made (t/tensor 1)) (/ 1 0))))
    (is (t/closed? @made))
    (refuses (t/with-scope (iterate t/exp 1)) #"with-scope: can't realise an endless sequence")))

(deftest closing
  (let [x (t/tensor [1 2])
        view (t/get x 0)]
    (t/close! {:x [x x]})
    (is (thrown? IllegalStateException (t/+ x 1)))
    (gives view 1)))

(deftest lazy-data-keeps-its-tensors
  (let [rows (map t/tensor [[1] [2]])]
    (gives (t/tensor rows) [[1] [2]] rows [[1] [2]])))

(deftest arithmetic-and-printing-leave-no-temporaries
  (t/with-scope
    (let [x (t/zeros [40 40])
          live #(:live-tensors (t/memory))
          before (live)
          results [(t/+ 1 2 x [1] x) (t/< 0 x 1 2) (t/tensor [[1] [2]] {:shape [2] :device :cpu})]]
      (pr-str x)
      (is (<= (live) (+ before (count results)))))))

(deftest loop-frees-each-step
  (let [start (t/tensor 1.0)
        made (atom [])
        root (t/loop [x start, step 0]
               (is (every? t/closed? (butlast @made)))
               (if (< step 6)
                 (let [sum (t/+ x (t// 2 x))]
                   (swap! made conj sum (t// sum 2))
                   (recur (peek @made) (inc step)))
                 x))]
    (about root (Math/sqrt 2) start 1)))

(deftest loop-destructures-and-realises
  (gives
   (t/loop [{:keys [n] [a b] :pair} {:n 3 :pair [(t/tensor 0) (t/tensor 1)]}
            [total] [(t/+ a b)]]
     (if (zero? n)
       [a b total]
       (recur {:n (dec n) :pair (map t/+ [b a] [0 b])} [(t/+ total b)])))
   [2 3 5]))

(deftest loop-keeps-a-growing-history
  (let [history (t/loop [history [] step 0]
                  (if (< step 3000) (recur (conj history (t/+ step 1)) (inc step)) history))]
    (is (= (range 1 3001) (map t/item history)))))

(deftest an-interrupt-ends-a-loop
  (is (thrown? InterruptedException
               (t/loop [step 0]
                 (when (= step 2) (.interrupt (Thread/currentThread)))
                 (when (< step 5) (recur (inc step)))))))

(deftest transients-survive-a-loop
  (doseq [n [3 100]
          [start add items] [[[] conj! seq] [{} #(assoc! %1 (t/item %2) %2) vals] [#{} conj! seq]]
          :let [all (t/loop [step 0 all (transient start)]
                      (if (< step n) (recur (inc step) (add all (t/tensor step))) all))]]
    (is (= (range n) (sort (map t/item (items (persistent! all)))))))
  (let [spent (doto (transient [1]) persistent!)]
    (is (identical? spent (t/with-scope spent)))))

(defn- counting
  "Returns an immutable value that counts how often a search opens it."
  [counter]
  (proxy [Object clojure.lang.IMeta] []
    (meta [] (swap! counter inc) nil)))

(deftest a-history-is-not-searched-at-each-step
  (doseq [[start add items] [[[] conj seq] [() conj seq] [#{} conj seq]
                             [clojure.lang.PersistentQueue/EMPTY conj seq]
                             [{} #(assoc %1 (:step %2) %2) vals]
                             [(sorted-map) #(assoc %1 (:step %2) %2) vals]]
          loss [t/item identity]
          :let [opened (atom 0)
                steps 2000
                step (fn [state n]
                       (t/with-scope
                         (update state :history add
                                 {:step n :loss (loss (t/+ n 1)) :note (counting opened)})))
                state (reduce step {:history start :beside (atom nil)} (range steps))]]
    ;; Searching all of it each time would open 1000 a step.
    (is (< steps @opened (* 100 steps)))
    (is (= (range 1 (inc steps)) (sort (map (comp t/item :loss) (items (:history state))))))))

(deftest what-was-searched-before-is-still-kept
  (let [many (fn [item] (into [item] (range 100)))]
    (gives (first (t/with-scope (t/with-scope (many (t/tensor 1))))) 1)
    (let [earlier (t/with-scope (many (t/tensor 2)))]
      (gives (first (t/with-scope (t/adopt! earlier))) 2)
      (gives (first (t/loop [kept (t/adopt! earlier) n 0] (if (< n 3) (recur kept (inc n)) kept)))
             2)
      (t/close! earlier)
      (is (t/closed? (first earlier))))
    (doseq [[holder put] [[(atom nil) reset!] [(ArrayList.) #(.add %1 %2)]
                          [(object-array 1) #(aset %1 0 %2)] [(transient []) conj!]]
            :let [earlier (t/with-scope [(many holder) (many holder)])
                  made (volatile! nil)]
            part earlier]
      (t/with-scope (put holder (vreset! made (t/tensor 3))) part)
      (is (not (t/closed? @made))))))

(deftest an-entry-of-a-sorted-map-keeps-only-its-own
  (doseq [[result kept] [[#(find % 3) [3]]
                         [#(vector (find % 3) %) (range 9)]
                         [#(vector % (find % 3)) (range 9)]]
          :let [all (volatile! nil)]]
    (t/with-scope (result (vreset! all (into (sorted-map) (map (juxt + t/tensor)) (range 9)))))
    (is (= kept (keep #(when-not (t/closed? (val %)) (key %)) @all)))))

(deftest shared-and-circular-values-are-searched-once
  (let [x (t/with-scope (nth (iterate #(vector % %) (t/tensor 1)) 200))
        ring (promise)]
    (gives (nth (iterate first x) 200) 1)
    (gives (first (t/with-scope @(deliver ring (lazy-seq [(t/tensor 2) @ring @ring])))) 2)))
