(ns tenon.image
  "Pictures as tensors. Only this namespace needs the module java.desktop, and it needs no display.

      (image/write-png \"weights.png\" (image/heat-map weights))

  As in Pillow, a grey picture has the shape [height width]. Any other is [height width channels]: 2
  for grey and alpha, 3 for RGB and 4 for RGBA. It is read as :uint8, or as :uint16 if it has 16
  bits a channel.

  Any tensor of such a shape can be a picture. Its integers go from 0 to 255, or to 65535 for
  :uint16, and its floats and booleans from 0 to 1. Any other value is an error: see `heat-map`.
  Sources and targets are those of `tenon.io`."
  {:clj-kondo/config '{:lint-as {tenon.internal.errors/defn clojure.core/defn}}}
  (:refer-clojure :exclude [defn read])
  (:require [tenon.core]
            [tenon.internal.args :as args]
            [tenon.internal.data :as data]
            [tenon.internal.errors :refer [defn]]
            [tenon.internal.files :as files])
  (:import (dev.tenon Images Tensor)
           (java.awt.image BufferedImage)))

(set! *warn-on-reflection* true)

(defn read
  "Reads a picture of any format that javax.imageio knows, such as PNG, JPEG, GIF or TIFF."
  ^Tensor [source]
  (files/reading "read" Images/read source))

(defn write-png
  "Writes `pixels` as a PNG."
  [target pixels]
  (files/writing "write-png" Images/writePng target (data/coerce "write-png" pixels)))

(defn ->tensor
  "Returns a copy of the pixels of a BufferedImage."
  ^Tensor [image]
  (args/loading (Images/toTensor (args/instance "->tensor" BufferedImage "a BufferedImage" image))))

(defn ->image
  "Returns a new BufferedImage with these `pixels`."
  ^BufferedImage [pixels]
  (Images/toImage (data/coerce "->image" pixels)))

(defn heat-map
  "Returns the RGB pixels of a picture of a matrix, or of a vector as one row. Its colours go from
  purple to yellow, and NaN is grey. Each element is a square, the largest with which the picture is
  within 512 pixels, or else one pixel.
  Options: :range, the [low high] of the colours; by default, the least and greatest finite values."
  (^Tensor [x] (heat-map x nil))
  (^Tensor [x opts]
   (if-let [ends (:range (args/options "heat-map" opts [:range]))]
     (let [[low high] (args/pair "heat-map" ends)]
       (Images/heatMap (data/coerce "heat-map" x) (double low) (double high)))
     (Images/heatMap (data/coerce "heat-map" x)))))
