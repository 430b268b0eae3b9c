(ns tenon.linalg-test
  (:require [clojure.test :refer [deftest]]
            [tenon.checks :refer [about gives refuses]]
            [tenon.core :as t]
            [tenon.linalg :as linalg]))

(def diagonal [[4.0 0.0] [0.0 1.0]])
(def tall [[1.0 2.0] [3.0 4.0] [5.0 7.0]])

(deftest solving
  (about
   (linalg/solve diagonal [8.0 3.0]) [2 3]
   (linalg/solve-triangular [[1.0 1.0] [9.0 2.0]] [3.0 4.0]) [1 2]
   (linalg/solve-triangular [[1.0 9.0] [1.0 2.0]] [3.0 4.0] {:lower true}) [3 0.5]
   (linalg/matrix-power diagonal -2) [[0.0625 0] [0 1]]
   (linalg/eigvalsh diagonal) [1 4]
   (linalg/pinv [diagonal diagonal] {:tolerance [0.5 0.1]}) [[[0.25 0] [0 0]] [[0.25 0] [0 1]]]
   (linalg/matrix-rank [diagonal diagonal] {:tolerance [0.5 0.1]}) [1 2]
   (linalg/inv diagonal) [[0.25 0] [0 1]]
   (linalg/lstsq diagonal [8.0 3.0]) [2 3]
   (linalg/lstsq diagonal [8.0 3.0] {:tolerance 1/2}) [2 0]
   (linalg/pinv diagonal) [[0.25 0] [0 1]]
   (linalg/pinv diagonal {:tolerance 1/2}) [[0.25 0] [0 0]])
  (refuses (linalg/inv [[1.0 1.0] [1.0 1.0]]) #"singular"))

(deftest decompositions-are-maps
  (let [{:keys [q r]} (linalg/qr tall)
        {:keys [u s vh]} (linalg/svd tall {:reduced true})
        {:keys [eigenvalues eigenvectors]} (linalg/eigh diagonal)]
    (about
     (t/matmul q r) tall
     (t/matmul (t/* u s) vh) tall
     (linalg/svdvals tall) s
     eigenvalues [1 4]
     (t/abs eigenvectors) [[0 1] [1 0]]
     (linalg/cholesky diagonal) [[2 0] [0 1]])
    (gives
     (t/shape q) [3 2]
     (t/shape (:q (linalg/qr tall {:complete true}))) [3 3]
     (t/shape (:u (linalg/svd tall))) [3 3])))

(deftest measures-and-products
  (about
   (linalg/det diagonal) 4
   ((juxt :sign :logabsdet) (linalg/slogdet [[-2.0]])) [-1 (Math/log 2)]
   (linalg/matrix-rank diagonal) 2
   (linalg/matrix-rank diagonal {:tolerance 0.5}) 1
   (linalg/vector-norm [3.0 4.0]) 5
   (linalg/vector-norm tall {:axis 0 :order 1}) [9 13]
   (linalg/matrix-norm diagonal) (Math/sqrt 17)
   (linalg/matrix-norm tall {:order ##Inf}) 12
   (linalg/nuclear-norm diagonal) 5
   (linalg/trace tall) 5
   (linalg/diagonal tall {:offset -1}) [3 7]
   (linalg/outer [1 2] [3]) [[3] [6]]
   (linalg/cross [1 0 0] [0 1 0]) [0 0 1]))
