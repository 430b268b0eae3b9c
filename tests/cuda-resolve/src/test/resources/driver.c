/* A stand-in for NVIDIA's driver. It gives the answers that its macros name, and runs nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef CUDA
#define CUDA 12020 /* as cuDriverGetVersion writes 12.2 */
#endif
#ifndef VERSION_RESULT
#define VERSION_RESULT 0
#endif
#ifndef INIT
#define INIT 0 /* what cuInit returns */
#endif
#ifndef RETAIN
#define RETAIN 0 /* what taking a context returns */
#endif
#ifndef SM
#define SM 86
#endif
#ifndef MODE
#define MODE 0 /* the compute mode */
#endif

int cuDriverGetVersion(int *version) {
  *version = CUDA;
  return VERSION_RESULT;
}

int cuInit(unsigned flags) {
#ifdef ABORT
  fputs("last words\033[2J\n", stderr);
  abort();
#endif
#ifdef HANG
  for (;;) pause();
#endif
  return INIT;
}

int cuDeviceGetCount(int *count) {
  *count = 1;
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Stand-in GPU");
  return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  *bytes = (size_t)24 << 30;
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? SM / 10 : attribute == 76 ? SM % 10 : attribute == 20 ? MODE : 1024;
  return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  *context = context;
  return RETAIN;
}

int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
