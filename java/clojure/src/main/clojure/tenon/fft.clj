(ns tenon.fft
  "Discrete Fourier transforms, of any length. The axes that are not transformed are a batch.

      (t/abs (fft/rfft signal))
      (fft/rfftfreq (t/size signal -1) {:spacing (/ 44100)})

  A transform computes in the precision of its input: :float32 and the half types give :complex64,
  and :float64 and integers :complex128. Options:

  * :axis   by default the last. The transforms whose names end in n have :axes, by default all.
  * :size   the length of the signal. The input is cut, or padded with zeros, to fit. The transforms
            whose names end in n have :shape, with a length for each axis.
  * :norm   which direction is divided by the length: :backward, the default, or :forward. With
            :ortho, each is divided by its root.

  The conventions of `tenon.core` hold here too."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn])
  (:require [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]]
            [tenon.internal.ops :as ops])
  (:import (dev.tenon Axes Fft Tensor Transform)))

(set! *warn-on-reflection* true)

(def ^:private norms
  {:backward (Transform/defaults)
   :ortho (.normOrtho (Transform/defaults))
   :forward (.normForward (Transform/defaults))})

(defn- transform
  ^Transform [op axes sizes norm]
  (cond-> ^Transform (args/choice op norms (or norm :backward))
    axes (.axes (args/axis-list op axes))
    sizes (.sizes (args/sizes op sizes))))

(defn- one-axis
  ^Transform [op opts]
  (let [{:keys [axis size norm]} (args/options op opts [:axis :size :norm])]
    (transform op axis size norm)))

(defn- many-axes
  ^Transform [op opts]
  (let [{:keys [axes shape norm]} (args/options op opts [:axes :shape :norm])]
    (transform op axes shape norm)))

(defn- spacing
  ^double [op opts]
  (args/real op (or (:spacing opts) 1)))

(defn- shifted
  ^Axes [op opts]
  (if-let [axes (:axes (args/options op opts [:axes]))]
    (Axes/of (args/axis-list op axes))
    (Axes/all)))

(defn fft
  "Returns the spectrum along the last axis. Options: :axis, :size and :norm."
  (^Tensor [x] (fft x nil))
  (^Tensor [x opts] (Fft/fft (data/coerce "fft" x) (one-axis "fft" opts))))

(defn ifft
  "Returns the signal that has this spectrum along the last axis. Options: :axis, :size and :norm."
  (^Tensor [x] (ifft x nil))
  (^Tensor [x opts] (Fft/ifft (data/coerce "ifft" x) (one-axis "ifft" opts))))

(defn fftn
  "Returns the spectrum over all axes. Options: :axes, :shape and :norm."
  (^Tensor [x] (fftn x nil))
  (^Tensor [x opts] (Fft/fftn (data/coerce "fftn" x) (many-axes "fftn" opts))))

(defn ifftn
  "Returns the signal that has this spectrum over all axes. Options: :axes, :shape and :norm."
  (^Tensor [x] (ifftn x nil))
  (^Tensor [x opts] (Fft/ifftn (data/coerce "ifftn" x) (many-axes "ifftn" opts))))

(defn rfft
  "Returns the first `n / 2 + 1` frequencies of a real signal of length `n`, along the last axis.
  The rest mirror them. Options: :axis, :size and :norm."
  (^Tensor [x] (rfft x nil))
  (^Tensor [x opts] (Fft/rfft (data/coerce "rfft" x) (one-axis "rfft" opts))))

(defn irfft
  "Returns the real signal whose `rfft` this is. Its length is even, unless an option gives it.
  Options: :axis, :size and :norm."
  (^Tensor [x] (irfft x nil))
  (^Tensor [x opts] (Fft/irfft (data/coerce "irfft" x) (one-axis "irfft" opts))))

(defn rfftn
  "Returns the spectrum of a real signal over all axes, with the last cut as by `rfft`. Options:
  :axes, :shape and :norm."
  (^Tensor [x] (rfftn x nil))
  (^Tensor [x opts] (Fft/rfftn (data/coerce "rfftn" x) (many-axes "rfftn" opts))))

(defn irfftn
  "Returns the real signal whose `rfftn` this is. Its last size is as for `irfft`. Options: :axes,
  :shape and :norm."
  (^Tensor [x] (irfftn x nil))
  (^Tensor [x opts] (Fft/irfftn (data/coerce "irfftn" x) (many-axes "irfftn" opts))))

(defn hfft
  "Returns the real spectrum of a signal with Hermitian symmetry, from the first half of that
  signal. Its length is as for `irfft`. Options: :axis, :size and :norm."
  (^Tensor [x] (hfft x nil))
  (^Tensor [x opts] (Fft/hfft (data/coerce "hfft" x) (one-axis "hfft" opts))))

(defn ihfft
  "Returns the first half of the Hermitian signal that has this real spectrum. Options: :axis, :size
  and :norm."
  (^Tensor [x] (ihfft x nil))
  (^Tensor [x opts] (Fft/ihfft (data/coerce "ihfft" x) (one-axis "ihfft" opts))))

(defn fftfreq
  "Returns the frequency of each element that `fft` gives for a signal of this length. Options:
  :spacing between the samples, by default 1; :dtype, by default :float64; and :device."
  (^Tensor [length] (fftfreq length nil))
  (^Tensor [length opts]
   (ops/create "fftfreq" opts :float64 [:spacing]
               #(Fft/fftfreq %1 %2 (args/integer "fftfreq" length) (spacing "fftfreq" opts)))))

(defn rfftfreq
  "Returns the frequency of each element that `rfft` gives for a signal of this length. Options:
  :spacing between the samples, by default 1; :dtype, by default :float64; and :device."
  (^Tensor [length] (rfftfreq length nil))
  (^Tensor [length opts]
   (ops/create "rfftfreq" opts :float64 [:spacing]
               #(Fft/rfftfreq %1 %2 (args/integer "rfftfreq" length) (spacing "rfftfreq" opts)))))

(defn fftshift
  "Returns a spectrum with frequency 0 moved to the middle of each axis. Options: :axes."
  (^Tensor [x] (fftshift x nil))
  (^Tensor [x opts] (Fft/fftshift (data/coerce "fftshift" x) (shifted "fftshift" opts))))

(defn ifftshift
  "Undoes `fftshift`. Options: :axes."
  (^Tensor [x] (ifftshift x nil))
  (^Tensor [x opts] (Fft/ifftshift (data/coerce "ifftshift" x) (shifted "ifftshift" opts))))
