(ns tenon.linalg
  "Linear algebra on the matrices in the last two axes; any others are a batch.

  Decompositions compute in double precision, return the input's, and give their parts in a map.
  For a complex matrix, read \"conjugate transpose\" and \"Hermitian\" where the words are real.
  They throw IllegalArgumentException for a NaN or an infinity, and for a matrix that is singular
  or not positive definite where that leaves no answer.

  With the option :tolerance, singular values up to that times the greatest count as zero. Its
  defaults are NumPy's: for `lstsq` and `matrix-rank` the larger side of the matrix times the
  epsilon of :float64, or for the rank of narrower floats that of :float32; for `pinv` 1e-15, but at
  least the smaller side times that epsilon. The conventions of `tenon.core` hold here too."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]])
  (:import (dev.tenon Linalg Tensor)))

(set! *warn-on-reflection* true)

;;; Solving

(defn solve
  "Returns the x for which `(matmul a x)` is `b`. A `b` with one axis is a vector."
  ^Tensor [a b]
  (let [[a b] (data/together "solve" [a b])]
    (Linalg/solve a b)))

(defn solve-triangular
  "As `solve`, for an upper triangular matrix, or with the option :lower for a lower one. The other
  triangle is not read."
  (^Tensor [a b] (solve-triangular a b nil))
  (^Tensor [a b opts]
   (let [[a b] (data/together "solve-triangular" [a b])]
     (if (:lower (args/options "solve-triangular" opts [:lower]))
       (Linalg/solveTriangularLower a b)
       (Linalg/solveTriangular a b)))))

(defn inv
  "Returns the inverse."
  ^Tensor [a]
  (Linalg/inv (data/coerce "inv" a)))

(defn- tolerance [op opts]
  (:tolerance (args/options op opts [:tolerance])))

(defn lstsq
  "Returns the x of least norm that brings `(matmul a x)` closest to `b`. Options: :tolerance."
  (^Tensor [a b] (lstsq a b nil))
  (^Tensor [a b opts]
   (let [[a b] (data/together "lstsq" [a b])]
     (if-let [tolerance (tolerance "lstsq" opts)]
       (Linalg/lstsq a b (args/real "lstsq" tolerance))
       (Linalg/lstsq a b)))))

(defn pinv
  "Returns the pseudo-inverse. Options: :tolerance, one number or one for each matrix."
  (^Tensor [a] (pinv a nil))
  (^Tensor [a opts]
   (let [a (data/coerce "pinv" a)
         given (tolerance "pinv" opts)]
     (cond
       (not given) (Linalg/pinv a)
       (number? given) (Linalg/pinv a (args/real "pinv" given))
       :else (Linalg/pinv a (data/beside "pinv" a given))))))

;;; Decompositions

(defn cholesky
  "Returns the lower triangular matrix whose product with its transpose is `a`, from the lower
  triangle of `a`."
  ^Tensor [a]
  (Linalg/cholesky (data/coerce "cholesky" a)))

(defn qr
  "Returns :q, with orthonormal columns, and the upper triangular :r.
  With the option :complete, :q is square."
  ([a] (qr a nil))
  ([a opts]
   (let [parts (if (:complete (args/options "qr" opts [:complete]))
                 (Linalg/qrComplete (data/coerce "qr" a))
                 (Linalg/qr (data/coerce "qr" a)))]
     {:q (.q parts) :r (.r parts)})))

(defn svd
  "Returns the left singular vectors as the columns of :u, the singular values :s, descending, and
  the right singular vectors as the rows of :vh. Those are square, but with the option :reduced
  have only as many vectors as there are values."
  ([a] (svd a nil))
  ([a opts]
   (let [parts (if (:reduced (args/options "svd" opts [:reduced]))
                 (Linalg/svdReduced (data/coerce "svd" a))
                 (Linalg/svd (data/coerce "svd" a)))]
     {:u (.u parts) :s (.s parts) :vh (.vh parts)})))

(defn svdvals
  "Returns the singular values, descending."
  ^Tensor [a]
  (Linalg/svdvals (data/coerce "svdvals" a)))

(defn eigh
  "Returns the :eigenvalues, ascending, and the unit :eigenvectors, as columns, of a symmetric
  matrix, from its lower triangle."
  [a]
  (let [parts (Linalg/eigh (data/coerce "eigh" a))]
    {:eigenvalues (.eigenvalues parts) :eigenvectors (.eigenvectors parts)}))

(defn eig
  "Returns the :eigenvalues and the unit :eigenvectors, as columns, of a square matrix. They are
  complex whatever the matrix is, and in no set order."
  [a]
  (let [parts (Linalg/eig (data/coerce "eig" a))]
    {:eigenvalues (.eigenvalues parts) :eigenvectors (.eigenvectors parts)}))

(defn eigvals
  "Returns the eigenvalues of a square matrix, as `eig` does."
  ^Tensor [a]
  (Linalg/eigvals (data/coerce "eigvals" a)))

(defn eigvalsh
  "Returns the ascending eigenvalues of a symmetric matrix, from its lower triangle."
  ^Tensor [a]
  (Linalg/eigvalsh (data/coerce "eigvalsh" a)))

;;; Measures

(defn det
  "Returns the determinant."
  ^Tensor [a]
  (Linalg/det (data/coerce "det" a)))

(defn slogdet
  "Returns the determinant as its :sign and :logabsdet, which neither overflows nor underflows."
  [a]
  (let [parts (Linalg/slogdet (data/coerce "slogdet" a))]
    {:sign (.sign parts) :logabsdet (.logabsdet parts)}))

(defn matrix-rank
  "Returns the rank, as :int64. Options: :tolerance, one number or one for each matrix."
  (^Tensor [a] (matrix-rank a nil))
  (^Tensor [a opts]
   (let [a (data/coerce "matrix-rank" a)
         given (tolerance "matrix-rank" opts)]
     (cond
       (not given) (Linalg/matrixRank a)
       (number? given) (Linalg/matrixRank a (args/real "matrix-rank" given))
       :else (Linalg/matrixRank a (data/beside "matrix-rank" a given))))))

(defn vector-norm
  "Returns `sum(|x| ^ order) ^ (1 / order)`. Options: :axis and :keep-dims, as for
  `tenon.core/sum`; :order (2), where 0 counts what is not zero, and ##Inf and ##-Inf give the
  greatest and the least magnitude."
  (^Tensor [x] (vector-norm x nil))
  (^Tensor [x opts]
   (Linalg/vectorNorm (data/coerce "vector-norm" x)
                      (args/axes "vector-norm" opts :order)
                      (args/real "vector-norm" (or (:order opts) 2)))))

(defn matrix-norm
  "Returns the Frobenius norm. With the option :order, returns the greatest column sum (1),
  singular value (2) or row sum (##Inf); for the negative of those orders, the least."
  (^Tensor [a] (matrix-norm a nil))
  (^Tensor [a opts]
   (if-let [order (:order (args/options "matrix-norm" opts [:order]))]
     (Linalg/matrixNorm (data/coerce "matrix-norm" a) (args/real "matrix-norm" order))
     (Linalg/matrixNorm (data/coerce "matrix-norm" a)))))

(defn nuclear-norm
  "Returns the sum of the singular values."
  ^Tensor [a]
  (Linalg/nuclearNorm (data/coerce "nuclear-norm" a)))

(defn trace
  "Returns the sum of a diagonal. Options: :offset (0), which is positive above the main one."
  (^Tensor [a] (trace a nil))
  (^Tensor [a opts] (Linalg/trace (data/coerce "trace" a) (args/offset "trace" opts))))

(defn diagonal
  "Returns a view of a diagonal. Options: :offset (0), which is positive above the main one."
  (^Tensor [a] (diagonal a nil))
  (^Tensor [a opts] (Linalg/diagonal (data/coerce "diagonal" a) (args/offset "diagonal" opts))))

;;; Products

(defn matrix-power
  "Multiplies so many copies of a square matrix, or for a negative power of its inverse."
  ^Tensor [a power]
  (Linalg/matrixPower (data/coerce "matrix-power" a) (args/integer "matrix-power" power)))

(defn outer
  "Returns the outer product of two vectors."
  ^Tensor [a b]
  (let [[a b] (data/together "outer" [a b])]
    (Linalg/outer a b)))

(defn cross
  "Returns cross products along an axis of size 3; the others broadcast. Options: :axis (-1)."
  (^Tensor [a b] (cross a b nil))
  (^Tensor [a b opts]
   (let [[a b] (data/together "cross" [a b])]
     (Linalg/cross a b (args/axis-option "cross" opts -1)))))
