(ns tenon.cuda
  "CUDA beyond tensors, which need only `(tenon.core/to x :cuda)`.

  `preload!` finds and loads CUDA's libraries for another library, such as ONNX Runtime.
  `compile` and `launch` run a kernel of your own:

      (def twice
        (cuda/compile \"__global__ void twice(const float* x, float* y, long long n) {
                         long long i = blockIdx.x * 256ll + threadIdx.x;
                         if (i < n) y[i] = 2 * x[i];
                       }\"
                      \"twice\"))

      (cuda/launch twice [x {:dtype :float32 :shape (t/shape x)} (t/size x)]
                   {:grid (quot (+ (t/size x) 255) 256) :block 256})

  What can't be loaded gives a `dev.tenon.NativeLoadError`, with the cause and its fix."
  (:refer-clojure :exclude [compile])
  (:require [tenon.core]
            [tenon.internal.args :as args])
  (:import (clojure.lang Keyword)
           (dev.tenon Cuda CudaKernel CudaLaunch Tensor)
           (java.nio.file Path)
           (java.util List)))

(set! *warn-on-reflection* true)

(defn- strings
  ^"[Ljava.lang.String;" [op values]
  (into-array String (map #(args/text op %) (args/items values))))

(defn preload!
  "Loads one coherent set of CUDA libraries for the life of the process, all or none, and returns
  their paths. A library that is loaded afterwards finds them with no change to LD_LIBRARY_PATH.

  `components` has any of :cuda (the driver), :cudart, :nvrtc, :nvjitlink, :cublas, :cudnn, :cufft,
  :curand, :cusparse and :cusolver. A suffix, as in :cudnn:9, asks for that major version.
  The option :versions names the CUDA releases that will do: \"12\", \"12.4\" or \">=11.8,<13\"."
  ([components] (preload! components nil))
  ([components opts]
   (let [{:keys [versions]} (args/options "preload!" opts [:versions])
         labels (if (set? components) (seq components) (args/items components))
         names (strings "preload!" (map #(if (instance? Keyword %) (name %) %) labels))]
     (mapv str (args/loading
                (if versions
                  (Cuda/preload ^List (vec names) (args/text "preload!" versions))
                  (Cuda/preload names)))))))

(defn preload-for!
  "Like `preload!`, for the CUDA libraries that the native library at `path` links to. That
  library itself is only read."
  [path]
  (let [^Path library (or (args/path path) (args/expected "preload-for!" "a library's path" path))]
    (mapv str (args/loading (Cuda/preload library)))))

(defn compile
  "Compiles CUDA C++ with NVRTC, and returns its `__global__` function `kernel-name`, such as
  \"scale\" or \"ops::scale<float>\". The result is cached on disk.
  Options: :device (:cuda); :options, a vector of NVRTC's, such as \"-DTILE=16\"."
  (^CudaKernel [source kernel-name] (compile source kernel-name nil))
  (^CudaKernel [source kernel-name opts]
   (let [{:keys [device options]} (args/options "compile" opts [:device :options])]
     (args/loading
      (Cuda/compile (args/text "compile" source)
                    (args/text "compile" kernel-name)
                    (args/device "compile" (or device :cuda))
                    (strings "compile" (or options [])))))))

(defn load-ptx
  "Returns the kernel with this `.entry` name from PTX, which needs nothing but the driver.
  Options: :device (:cuda)."
  (^CudaKernel [ptx kernel-name] (load-ptx ptx kernel-name nil))
  (^CudaKernel [ptx kernel-name opts]
   (let [{:keys [device]} (args/options "load-ptx" opts [:device])]
     (args/loading
      (Cuda/loadPtx (args/text "load-ptx" ptx)
                    (args/text "load-ptx" kernel-name)
                    (args/device "load-ptx" (or device :cuda)))))))

(defn- as-kernel
  ^CudaKernel [op value]
  (args/instance op CudaKernel "a kernel from compile or load-ptx" value))

(defn kernel-info
  "Returns the :name of a kernel and the :device that runs it."
  [kernel]
  (let [kernel (as-kernel "kernel-info" kernel)]
    {:name (.name kernel) :device (args/device-keyword (.device kernel))}))

(defn- with-argument
  ^CudaLaunch [^CudaLaunch call argument]
  (condp instance? argument
    Tensor (.input call argument)
    Boolean (.scalar call (.booleanValue ^Boolean argument))
    Integer (.scalar call (.intValue ^Integer argument))
    Long (.scalar call (.longValue ^Long argument))
    Float (.scalar call (.floatValue ^Float argument))
    Double (.scalar call (.doubleValue ^Double argument))
    (if (and (map? argument) (= #{:dtype :shape} (set (keys argument))))
      (.output call (args/dtype "launch" (:dtype argument)) (args/sizes "launch" (:shape argument)))
      (args/expected "launch"
                     "a tensor, a map of :dtype and :shape, a boolean, int, long, float or double"
                     argument))))

(defn launch
  "Queues a kernel, and returns a vector of its outputs. `arguments` has one of these for each of
  its parameters:

  * a tensor, which the kernel must not write to: a pointer to its elements in row-major order
  * a map of :dtype and :shape: a pointer to a new tensor of zeros, which is an output
  * a long, a double, a boolean, `(int n)` or `(float x)`: that scalar

  `opts` needs the :grid of blocks and the :block of threads, each one to three sizes.
  :shared-memory is the size in bytes of the kernel's `extern __shared__` array."
  [kernel arguments opts]
  (let [{:keys [grid block shared-memory]}
        (args/options "launch" opts [:grid :block :shared-memory])
        call (reduce with-argument (.launch (as-kernel "launch" kernel)) (args/items arguments))]
    (when-not (and grid block)
      (args/expected "launch" "both :grid and :block" opts))
    (vec (args/loading
          (-> ^CudaLaunch call
              (.grid (args/sizes "launch" grid))
              (.block (args/sizes "launch" block))
              (.sharedMemory (args/integer "launch" (or shared-memory 0)))
              .run)))))
