/* Opens each argument with all symbols bound. Prints the loader's error, or every mapped file. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

static int print_name(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  puts(library->dlpi_name);
  return 0;
}

int main(int count, char **paths) {
  alarm(120);
  for (int i = 1; i < count; i++) {
    if (!dlopen(paths[i], RTLD_NOW)) {
      puts(dlerror());
      return 1;
    }
  }
  dl_iterate_phdr(print_name, NULL);
  fflush(stdout);
  _exit(0);
}
