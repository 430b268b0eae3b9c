/** Requires the API alone: the module system finds the native modules by itself. */
module example {
  requires dev.tenon;
}
