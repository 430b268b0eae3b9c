/* Prints the status and output of each explain function, for the library in argv[1]. */
#include <stdio.h>
#include <tenon.h>

static char *output;

static void show(int status) {
  printf("%d %s\n", status, output);
  tenon_string_free(output);
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  show(tenon_explain(arguments[1], NULL, &output));
  show(tenon_explain(arguments[1], arguments[2], &output));
  show(tenon_explain(NULL, NULL, &output));
  show(tenon_explain_text("/a/libjni.so: undefined symbol: f", &output));
  show(tenon_explain_text(NULL, &output));
  return 0;
}
