(ns tenon.complex-test
  (:require [clojure.test :refer [deftest is]]
            [tenon.checks :refer [about gives refuses]]
            [tenon.core :as t]
            [tenon.fft :as fft]
            [tenon.linalg :as linalg]
            [tenon.optim :as optim]))

(def i {:re 0.0 :im 1.0})

(deftest a-complex-number-is-a-map
  (let [z (t/tensor [{:re 3 :im -4} 1.5] {:dtype :complex64})]
    (gives
     z [{:re 3.0 :im -4.0} {:re 1.5 :im 0.0}]
     (t/dtype i) :complex128
     (t/dtype (t/* z i)) :complex64
     (t/* z i) [{:re 4.0 :im 3.0} {:re 0.0 :im 1.5}]
     (t/complex [1.0 2.0] 1) [{:re 1.0 :im 1.0} {:re 2.0 :im 1.0}]
     (t/real z) [3.0 1.5]
     (t/imag z) [-4.0 0.0]
     (t/conj i) {:re 0.0 :im -1.0}
     (t/abs z) [5.0 1.5]
     (t/item z 0) {:re 3.0 :im -4.0}
     (t/item (t/tensor [i])) i
     (t/item (t/mutable z) 1) {:re 1.5 :im 0.0}
     (vec (t/->array z)) [3.0 -4.0 1.5 0.0])
    (refuses
     (t/max z) #"not defined for complex64; take real"
     (t/tensor [i] {:dtype :float32}) #"float32 can't hold complex128")))

(deftest a-literal-reads-back
  (let [z (t/tensor [[{:re 0.1 :im ##-Inf}]] {:dtype :complex64})
        text "#tenon/tensor {:dtype :complex64, :shape [1 1], :data [[{:re 0.1, :im ##-Inf}]]}"]
    (is (= text (pr-str z)))
    (is (t/array-equal? z (read-string text)))))

(deftest the-gradient-of-a-complex-parameter-is-pytorchs
  (about ((t/grad #(t/sum (t/square (t/abs %)))) (t/tensor [{:re 3 :im -4}])) [{:re 6 :im -8}])
  (refuses
   (optim/start (optim/sgd {:rate 1}) {:z (t/tensor i)}) #"z is complex; keep its two parts"
   ((t/grad t/sum) (t/tensor [i])) #"gave complex128\[\]; take its real"
   ((t/grad #(t/sum (t/abs (:q (linalg/qr %))))) (t/tensor [[i]])) #"qr of a complex matrix has no"
   ((t/grad #(t/sum (t/abs (:eigenvectors (linalg/eig %))))) (t/tensor [[1.0]])) #"eig has no"))

(deftest transforms
  (let [signal [0.0 1.0 0.0 0.0]
        minus-i (t/conj i)
        spectrum [1 minus-i -1 i]
        half [1 minus-i -1]]
    (about
     (fft/fft signal) spectrum
     (fft/fft [[0.0] [1.0]] {:axis 0 :size 4 :norm :ortho}) (t/reshape (t// spectrum 2) [4 1])
     (fft/ifft spectrum) signal
     (fft/rfft signal) half
     (fft/irfft half) signal
     (fft/hfft half) [0 0 0 4]
     (fft/ihfft [0 0 0 4]) half
     (fft/fftn [[1 2] [3 4]]) [[10 -2] [-4 0]]
     (fft/ifftn [[10 -2] [-4 0]] {:axes [0] :shape [2] :norm :forward}) [[6 -2] [14 -2]]
     (fft/rfftn [[1 2] [3 4]]) [[10 -2] [-4 0]]
     (fft/irfftn [[10 -2] [-4 0]]) [[1 2] [3 4]]
     (fft/fftfreq 4) [0 0.25 -0.5 -0.25]
     (fft/rfftfreq 4 {:spacing 1/8}) [0 2 4]
     (fft/fftshift [0 1 -1]) [-1 0 1]
     (fft/ifftshift [[-1 0 1]] {:axes 1}) [[0 1 -1]])
    (refuses
     (fft/fft signal {:norm :none}) #"one of :backward :forward :ortho"
     (fft/rfft spectrum) #"needs a real signal")))

(deftest eigenvalues-are-complex
  (let [turn [[0.0 -1.0] [1.0 0.0]]
        {:keys [eigenvalues eigenvectors]} (linalg/eig turn)]
    (about
     (linalg/eigvals turn) [i (t/conj i)]
     (t/matmul turn eigenvectors) (t/* eigenvectors eigenvalues))))

(deftest a-complex-number-fills-a-tensor
  (let [z (t/full [2] i {:dtype :complex64})]
    (is (= [:complex64 :complex64] (map t/dtype [z (t/full-like z i)])))
    (about
     z [i i]
     (t/linspace 0 {:re 2 :im 4} 3) [0 {:re 1 :im 2} {:re 2 :im 4}]
     (t/scalar-like z i) i
     (t/real (t/+ (t/tensor [i]) 100000000000000000000N)) [1e20])
    (refuses (t/full-like [1.0] i) #"float64 can't hold a complex number")))

(deftest nan-to-num-keeps-an-infinite-part-great
  (is (= [Double/MAX_VALUE 2.0] (vec (t/->array (t/nan-to-num [{:re ##Inf :im 2}]))))))

(deftest a-slope-on-a-branch-cut-is-that-of-the-side-of-the-zero
  (doseq [[f re im] [[t/asin 2 0.0] [t/asin 2 -0.0] [t/acos 2 0.0] [t/acos -2 -0.0]
                     [t/acosh -2 -0.0] [t/acosh -2 0.0] [t/asinh -0.0 2] [t/asinh 0.0 -2]]
          :let [slope #((t/grad (comp t/imag f)) (t/tensor {:re %1 :im %2}))
                beside #(if (zero? %) (Math/copySign 1e-12 (double %)) %)]]
    (about (slope re im) (slope (beside re) (beside im)))))

(deftest the-eigenvalues-of-a-defective-matrix-have-no-gradient
  (let [slope (t/grad #(t/sum (t/real (t/square (linalg/eigvals %)))))]
    (about (slope (t/tensor [[2.0 1.0] [-3.0 0.0]])) [[4 -6] [2 0]])
    (refuses
     (slope (t/tensor [[2.0 1.0] [-1.0 0.0]])) #"nearly dependent"
     (slope (t/tensor [[1.0 1.0] [0.0 1.0]])) #"nearly dependent")))

(deftest eigenvalues-are-balanced-before-a-small-element-underflows
  (about (t/sort (t/real (linalg/eigvals [[1 1e200] [1e-200 1]]))) [0 2]
         (t/sort (t/real (linalg/eigvals [[0 1e160] [1e-160 0]]))) [-1 1]))
