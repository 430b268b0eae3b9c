(ns tenon.report-test
  (:require [clojure.string :as str]
            [clojure.test :refer [deftest is]]
            [tenon.checks :refer [refuses]]
            [tenon.core :as t])
  (:import (java.io File)))

(deftest the-doctor-prints-and-gives-data
  (let [{:keys [schema findings native]} (t/doctor-data)
        text (with-out-str (is (nil? (t/doctor))))]
    (is (= 1 schema))
    (is (vector? findings))
    (is (str/includes? text (:path native)))
    (doseq [finding findings]
      (is (str/includes? text (:code finding))))))

(deftest explains-another-library
  (let [file (doto (File/createTempFile "libother" ".so") (spit "not a library"))]
    (try
      (let [failure (try (System/load (str file)) (catch UnsatisfiedLinkError error error))]
        (doseq [subject [failure (ex-info "wrapped" {} failure) file (str file)]]
          (is (= ["FILE_DAMAGED"] (map :code (:findings (t/explain-data subject)))))
          (is (str/includes? (with-out-str (t/explain subject)) "[FILE_DAMAGED]"))))
      (let [opts {:platform :linux-aarch64 :ignore ["FILE_DAMAGED"] :search-path "."}
            report (t/explain-data [file] opts)]
        (is (= ["info"] (map :severity (:findings report))))
        (is (contains? (:platforms report) :linux-aarch64)))
      (is (:findings (t/explain-data [] {:class-path (.getPath file)})))
      (refuses (t/explain file {:root file}) #"is not the root of a Linux system")
      (finally (.delete file))))
  (refuses (t/explain nil) #"explain: needs a throwable, or a library's path, not nil"))

(deftest explains-a-pasted-trace
  (let [line (str "java.lang.UnsatisfiedLinkError: /app/libnd.so: libmkl_rt.so: cannot open shared "
                  "object file: No such file or directory")]
    (doseq [trace [line (str line "\n\tat app.Main.main(Main.java:3)")]]
      (is (= ["DEPENDENCY_MISSING"] (map :code (:findings (t/explain-data trace)))))))
  (is (= ["LIBRARY_NOT_FOUND"] (map :code (:findings (t/explain-data "no/libMyError.so"))))))
