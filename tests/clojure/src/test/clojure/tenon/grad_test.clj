(ns tenon.grad-test
  (:require [clojure.test :refer [deftest is]]
            [tenon.checks :refer [about gives plain refuses]]
            [tenon.core :as t]
            [tenon.nn :as nn]
            [tenon.optim :as optim]))

(defrecord Layer [w b])

(deftest gradients-are-nested-as-the-parameters-are
  (let [params {:layers [(->Layer [1.0 2.0] nil)] "scale" 3.0 7 (t/ones [1])}
        loss (fn [p x] (t/sum (t/* (get-in p [:layers 0 :w]) (p "scale") x)))]
    (gives
     ((t/grad loss) params 2) {:layers [(->Layer [6.0 6.0] nil)] "scale" 6.0 7 [0.0]}
     (:value ((t/value-and-grad loss) params 2)) 18.0
     ((t/grad (t/grad #(t/pow % 3))) 2.0) 12.0
     ((t/grad #(t/* % (t/stop-gradient %))) 3.0) 3.0
     (t/stop-gradient [1 2]) [1 2]
     (t/with-scope ((t/grad (fn [[a b]] (t/* a b))) [(t/tensor 2.0) (t/tensor 5.0)])) [5.0 2.0])))

(deftest extra-outputs
  (let [f (fn [x] [(t/square x) {:lazy (map #(t/* x %) [1 2]) :held (atom (t/+ x 1))}])
        {:keys [value grads aux]} (t/with-scope ((t/value-and-grad f {:aux true}) 3.0))]
    (gives value 9.0 grads 6.0 (:lazy aux) [3.0 6.0] @(:held aux) 4.0)))

(deftest a-pullback-outlives-the-scope-that-returns-it
  (let [{:keys [value pullback]} (t/with-scope (t/vjp (fn [x] {:y (t/square x)}) [1.0 2.0]))]
    (gives value {:y [1.0 4.0]}
           (pullback {:y [1.0 0.0]}) [2.0 0.0]
           (pullback {:y [0.0 1.0]}) [0.0 4.0])))

(deftest rules-and-checkpoints
  (let [runs (atom 0)
        block (t/checkpoint (fn [p x] (swap! runs inc) {:y (t/* (:w p) x)}))
        through (t/with-rule (fn [x _] (t/round x)) (fn [[_ k] _ g] [(t/* g k) nil]))]
    (gives ((t/grad #(:y (block % 4.0))) {:w 3.0}) {:w 4.0}
           @runs 2
           (through (t/tensor 1.2) 5.0) 1.0
           ((t/grad #(through % 5.0)) 1.2) 5.0)))

(def ^:dynamic *factor* 1.0)

(deftest a-checkpoint-sees-plain-arguments-and-bindings-as-they-were
  (let [block (t/checkpoint (fn [x train? k] (if train? (t/* x 100) (t/* x k *factor*))))
        x (t/tensor 1.0 {:dtype :float32})]
    (gives ((t/grad #(binding [*factor* 5.0] (block % false 0.5))) x) 2.5
           (t/dtype (block x false 0.5)) :float32
           ((:pullback (t/vjp (fn [x] [x (t/square x)]) 3.0)) [1.0 1.0]) 7.0
           ((t/grad (fn [[a b]] (t/* a b))) [2.0 (t/tensor 5.0)]) [5.0 2.0])))

(deftest mistakes
  (refuses
   ((t/grad t/item) 1.0) #"a plain number has no gradient"
   (optim/step (optim/adam-w) {:params 1.0} 1.0) #"step: needs a state"
   ((t/grad :w) {:w 1}) #"the parameter at w is int64"
   ((t/grad identity) [1.0 2.0]) #"must give one float"
   ((t/grad (fn [x] [x x])) 1.0) #"\{:aux true\}"
   ((t/value-and-grad identity {:aux true}) 1.0) #"needs \[loss aux\]"
   ((t/grad :w) {:w 1.0 :name "net"}) #"grad: needs tensors or numbers"
   ((t/grad :w) {:w 1.0 "w" 2.0}) #"two keys"
   ((t/grad (t/with-rule identity (fn [_ _ g] g))) 1.0) #"a gradient for each argument"
   (t/grad 3) #"needs a function"
   (optim/sgd {}) #"needs a :rate"
   (optim/adam-w {:betas 0.9}) #"two numbers"))

(defn- after [steps optimizer state]
  (nth (iterate #(optim/step optimizer % {:w [2.0]}) state) steps))

(defn- weight [steps optimizer]
  (:w (:params (after steps optimizer (optim/start optimizer {:w [1.0]})))))

(deftest each-option-of-an-optimizer-counts
  (about
   (weight 0 (optim/sgd {:rate 0.1})) [1]
   (weight 1 (optim/sgd {:rate 0.1 :weight-decay 1})) [0.7]
   (weight 2 (optim/sgd {:rate 0.1 :momentum 0.5})) [0.5]
   (weight 1 (optim/sgd {:rate 0.1 :momentum 0.5 :nesterov true})) [0.7]
   (weight 1 (optim/adam-w)) [0.99899]
   (weight 1 (optim/with-rate (optim/adam-w {:epsilon 2 :weight-decay 0}) 0.5)) [0.75]
   (let [optimizer (optim/adam-w {:betas [0.5 0.75]})
         state (after 1 optimizer (optim/start optimizer {:w [1.0]}))]
     (t/concat (vals (into (sorted-map) (:memory state)))))
   [1 1]))

(deftest a-step-in-place-closes-the-state-unless-it-is-refused
  (let [optimizer (optim/adam-w)
        state (optim/start optimizer {:w [1.0]})
        wanted (plain (after 2 optimizer state))]
    (is (thrown-with-msg? Exception #"must have shape"
                          (optim/step! optimizer state {:w [1.0 2.0]})))
    (is (= wanted (plain (nth (iterate #(optim/step! optimizer % {:w [2.0]}) state) 2))))
    (is (every? #(.isClosed ^dev.tenon.Tensor %)
                (cons (:w (:params state)) (vals (:memory state)))))))

(deftest a-state-resumes-from-its-tensors
  (let [optimizer (optim/adam-w)
        early (after 2 optimizer (optim/start optimizer {:w [1.0]}))
        saved (optim/tensors early)]
    (is (= #{"steps" "parameters.w" "mean.w" "square.w"} (set (keys saved))))
    (is (= 2 (:steps early)))
    (is (= (plain (after 2 optimizer early))
           (plain (after 2 optimizer (optim/resume optimizer {:w [0.0]} saved)))))
    (let [nested {:steps (saved "steps")
                  :parameters {:w (saved "parameters.w")}
                  :mean {:w (saved "mean.w")}
                  :square {:w (saved "square.w")}}]
      (is (= (plain early) (plain (optim/resume optimizer {:w [0.0]} nested)))))))

(deftest a-loop-trains-in-flat-memory
  (let [optimizer (optim/sgd {:rate 0.1 :momentum 0.5})
        gradient (t/grad (fn [p] (nn/mse-loss (:w p) [3.0 4.0])))
        before (:live-tensors (t/memory))]
    (about (t/loop [state (optim/start optimizer {:w [0.0 0.0]})]
             (if (< (:steps state) 200)
               (recur (optim/step optimizer state (gradient (:params state))))
               (do (is (< (- (:live-tensors (t/memory)) before) 20))
                   (:w (:params state)))))
           [3 4])))

(deftest clipping
  (about (optim/norm {:a [3.0] :b [[4.0]]}) 5
         (:b (optim/clip-by-norm {:a [3.0] :b [[4.0]]} 1)) [[0.8]]))
