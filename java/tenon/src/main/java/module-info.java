/** The one dependency to add: Tenon's API, with its native library for every platform. */
module dev.tenon.all {
  requires transitive dev.tenon;
}
