;; One dependency, which brings Clojure too. The uberjar runs on every platform.
;; Run `./dev publishLocal` in the checkout, then here: lein run, or lein uberjar
(defproject tenon-from-leiningen "1"
  :dependencies [[dev.tenon/tenon-clj "0.1.0"]]
  :repositories [["tenon" "file:../../build/repo"]]
  :main example.solve
  :aot [example.solve]
  :uberjar-name "example.jar"
  ;; JDK 24 and later warn without this.
  :manifest {"Enable-Native-Access" "ALL-UNNAMED"})
