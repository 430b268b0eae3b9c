/* Uses Tenon from C, with no JVM: checks the version, then runs the self-test. */
#include <stdio.h>
#include <string.h>

#include "tenon.h"

int main(void) {
  char *output = NULL;
  int32_t status;

  printf("Tenon %s\n", tenon_version());
  if (strcmp(tenon_version(), TENON_VERSION) != 0) {
    fprintf(stderr, "the header is of version %s\n", TENON_VERSION);
    return 1;
  }

  status = tenon_self_test(&output);
  fputs(output, stdout);
  tenon_string_free(output);

  /* The output is optional, and freeing none is allowed. */
  tenon_string_free(NULL);
  return status == TENON_OK && tenon_self_test(NULL) == TENON_OK ? 0 : 1;
}
