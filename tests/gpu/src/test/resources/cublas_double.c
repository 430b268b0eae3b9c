// The part of cuBLAS that Tenon calls, as its manual describes it: column-major, on the handle's
// stream, with the scalars in host memory. It reaches device memory through the driver in use.
//
// CUBLAS_DOUBLE plants a defect: "no-handle", "tf32" (rounds float32 factors as tensor cores do),
// "tires" (fails after the first two products), or "hungry" (needs 24 MiB of free memory to start,
// and again for each product). Each product prints a line to standard error.
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, NOT_INITIALIZED = 1, ALLOC_FAILED = 3, INVALID_VALUE = 7, EXECUTION_FAILED = 13 };
enum { OP_N = 0, OP_T = 1 };
enum { R_32F = 0, R_64F = 1, R_16F = 2, R_16BF = 14 };
enum { COMPUTE_32F = 68, COMPUTE_32F_PEDANTIC = 69, COMPUTE_64F = 70, COMPUTE_32F_FAST_TF32 = 77 };
enum { DISALLOW_REDUCED_PRECISION_REDUCTION = 16 };

typedef struct {
  void *context, *stream;
  int products, math_mode;
} Handle;

#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name))

static int is_set(const char *variable, const char *value) {
  const char *found = getenv(variable);
  return found && strcmp(found, value) == 0;
}

static int defect(const char *name) { return is_set("CUBLAS_DOUBLE", name); }

static int starves(void) {
  size_t free = 0, total = 0;
  DRIVER("cuMemGetInfo_v2", size_t *, size_t *)(&free, &total);
  return defect("hungry") && free < 24 << 20;
}

static void *current_context(void) {
  void *context = NULL;
  DRIVER("cuCtxGetCurrent", void **)(&context);
  return context;
}

int cublasGetProperty(int which, int *value) {
  *value = (int[]){12, 4, 5}[which];
  return SUCCESS;
}

size_t cublasGetCudartVersion(void) { return 12040; }

int cublasCreate_v2(Handle **handle) {
  if (defect("no-handle") || !current_context()) return NOT_INITIALIZED;
  if (starves()) return ALLOC_FAILED;
  *handle = calloc(1, sizeof **handle);
  (*handle)->context = current_context();
  return SUCCESS;
}

int cublasSetStream_v2(Handle *handle, void *stream) {
  handle->stream = stream;
  return SUCCESS;
}

int cublasSetMathMode(Handle *handle, int mode) {
  handle->math_mode = mode;
  return SUCCESS;
}

static size_t size_of(int type) { return type == R_64F ? 8 : type == R_32F ? 4 : 2; }

// Gives the matrix without gaps between its columns, or null if the driver objects.
static void *fetch(Handle *handle, uint64_t address, size_t rows, size_t columns, size_t leading, size_t size) {
  char *matrix = malloc(rows * columns * size);
  int failed = 0;
  for (size_t j = 0; j < columns; j++) {
    failed |= DRIVER("cuMemcpyDtoHAsync_v2", void *, uint64_t, size_t, void *)(
        matrix + j * rows * size, address + j * leading * size, rows * size, handle->stream);
  }
  failed |= DRIVER("cuStreamSynchronize", void *)(handle->stream);
  return failed ? NULL : matrix;
}

static double element(const void *matrix, size_t i, int type, int rounds) {
  if (type == R_64F) return ((const double *)matrix)[i];
  uint32_t bits = type == R_32F ? ((const uint32_t *)matrix)[i] : (uint32_t)((const uint16_t *)matrix)[i] << 16;
  if (type == R_16F) {
    int exponent = bits >> 26 & 31, fraction = bits >> 16 & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                 : (exponent ? (1024 + fraction) * (double)(1 << (exponent - 1)) : fraction) * 0x1p-24;
    return bits >> 31 ? -size : size;
  }
  if (rounds) bits &= ~0x1FFFu;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

int cublasGemmStridedBatchedEx(Handle *handle, int transa, int transb, int m, int n, int k, const void *alpha,
                               uint64_t a, int type, int lda, long long stride_a, uint64_t b, int b_type, int ldb,
                               long long stride_b, const void *beta, uint64_t c, int c_type, int ldc,
                               long long stride_c, int batches, int compute, int algorithm) {
  int a_rows = transa == OP_N ? m : k, b_rows = transb == OP_N ? k : n;
  int is_single = compute == COMPUTE_32F || compute == COMPUTE_32F_PEDANTIC;
  int types_fit = type == R_64F   ? c_type == R_64F && compute == COMPUTE_64F
                  : type == R_32F ? c_type == R_32F && (is_single || compute == COMPUTE_32F_FAST_TF32)
                                  : (type == R_16F || type == R_16BF) && c_type == R_32F && is_single;
  if (handle->context != current_context()) return NOT_INITIALIZED;
  if (transa < OP_N || transa > OP_T || transb < OP_N || transb > OP_T || m < 1 || n < 1 || k < 1 ||
      lda < a_rows || ldb < b_rows || ldc < m || !types_fit || b_type != type || algorithm != -1 ||
      element(beta, 0, c_type, 0) != 0 || handle->math_mode != DISALLOW_REDUCED_PRECISION_REDUCTION ||
      stride_a < 0 || stride_b < 0 || (batches > 1 && stride_c < (long long)ldc * n)) {
    fprintf(stderr, "cuBLAS double: invalid value\n");
    return INVALID_VALUE;
  }
  if ((++handle->products > 2 && defect("tires")) || starves()) {
    fprintf(stderr, "cuBLAS double: refused\n");
    return ALLOC_FAILED;
  }
  int rounds = type == R_32F && (defect("tf32") || compute == COMPUTE_32F_FAST_TF32 ||
                                 (compute == COMPUTE_32F && is_set("NVIDIA_TF32_OVERRIDE", "1")));
  const char *name = type == R_64F ? "double" : type == R_16F ? "half" : type == R_16BF ? "bfloat" : "float";
  fprintf(stderr, "cuBLAS double: %s %c%c%s\n", name, "NT"[transa], "NT"[transb], rounds ? " rounded" : "");
  size_t size = size_of(type), c_size = size_of(c_type);
  for (int batch = 0; batch < batches; batch++) {
    void *x = fetch(handle, a + batch * stride_a * size, a_rows, (size_t)m + k - a_rows, lda, size);
    void *y = fetch(handle, b + batch * stride_b * size, b_rows, (size_t)n + k - b_rows, ldb, size);
    if (!x || !y) return EXECUTION_FAILED;
    for (size_t j = 0; j < n; j++) {
      double doubles[m];
      float singles[m];
      for (size_t i = 0; i < m; i++) {
        double sum = 0;
        for (size_t l = 0; l < k; l++) {
          sum += element(x, transa == OP_N ? i + l * m : l + i * k, type, rounds) *
                 element(y, transb == OP_N ? l + j * k : j + l * n, type, rounds);
        }
        singles[i] = doubles[i] = element(alpha, 0, c_type, 0) * sum;
      }
      uint64_t to = c + (batch * stride_c + j * ldc) * c_size;
      if (DRIVER("cuMemcpyHtoDAsync_v2", uint64_t, void *, size_t, void *)(
              to, c_type == R_64F ? (void *)doubles : singles, m * c_size, handle->stream)) {
        return EXECUTION_FAILED;
      }
    }
    free(x);
    free(y);
  }
  return SUCCESS;
}
