/* Uses the CUDA functions of tenon.h, and prints the status and output of each call. */
#include <dlfcn.h>
#include <stdio.h>
#include <tenon.h>

static char *output;

static void print(int status) {
  printf("%d %s\n", status, output);
  tenon_string_free(output);
}

int main(int count, char **arguments) {
  const char *user = arguments[1];
  print(tenon_cuda_installs(&output));
  print(tenon_cuda_preload(NULL, NULL, &output));
  print(tenon_cuda_preload("cublas,cufft", ">=12", &output));
  puts(dlopen(user, RTLD_NOW) ? "loads" : "fails");
  print(tenon_cuda_preload_for(user, &output));
  puts(dlopen(user, RTLD_NOW) ? "loads" : "fails");
  return 0;
}
