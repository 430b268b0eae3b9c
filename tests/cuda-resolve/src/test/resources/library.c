/* A stand-in for a toolkit library, or for a library that uses one. It computes nothing. */

#ifdef CRASH
__attribute__((constructor)) static void crash(void) { *(volatile int *)0 = 1; }
#endif

#ifdef CALLS /* a function that it imports */
void CALLS(void);
void use(void) { CALLS(); }
#endif

#ifdef PROPERTY /* the function through which it says that it is version 12.4.5 */
int PROPERTY(int which, int *value) {
  *value = which == 0 ? 12 : which + 3;
  return 0;
}
#endif

#ifdef BUILTINS
const char builtins[] = "libnvrtc-builtins.so";
#endif

int stand_in;
