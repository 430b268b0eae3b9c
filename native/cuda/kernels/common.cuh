// What every kernel needs: types, walks over strided tensors, and shuffles.
//
// NVRTC finds no standard header, so none is included. Every field of a parameter has 64 bits, so
// that the host can write parameters as plain words.
#pragma once

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

#define INLINE __forceinline__
#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK)
// For a kernel that may take so many registers that only `blocks` of it fit a multiprocessor.
#define KERNEL_FOR(blocks) extern "C" __global__ void __launch_bounds__(BLOCK, blocks)

// The host has these too, in argument.rs.
constexpr int BLOCK = 256;
constexpr int MAX_AXES = 8;
constexpr int PACK = 4;
constexpr int WARP = 32;

template <class T> constexpr bool IS_FLOAT = T(0.5) != T(0);
template <class T> constexpr bool IS_SIGNED = T(-1) < T(0);

// A grid-stride loop.
#define FOR_EACH(index, count)                                           \
  _Pragma("unroll 1") for (i64 index = i64(blockIdx.x) * BLOCK + threadIdx.x; \
                           index < (count); index += i64(gridDim.x) * BLOCK)

// A loop in which each row of a block's threads takes one task. All threads go round equally often,
// as shuffles and barriers need, so the last tasks may lie beyond `count`.
#define FOR_EACH_TASK(task, count)                                                    \
  _Pragma("unroll 1") for (i64 task = i64(blockIdx.x) * blockDim.y + threadIdx.y;     \
                           task - threadIdx.y < (count); task += i64(gridDim.x) * blockDim.y)

// Axes that N operands step through together, the innermost first. Strides count elements.
template <int N> struct Walk {
  i64 count;
  i64 rank;
  i64 size[MAX_AXES];
  i64 stride[N][MAX_AXES];
};

template <int N> struct Place {
  i64 offset[N];
  // The position along the innermost axis.
  i64 column;
};

// Takes the innermost position off a row-major index.
INLINE i64 peel(i64& index, i64 size) {
  u64 rest = u64(index) / u64(size);
  i64 position = index - rest * size;
  index = rest;
  return position;
}

template <int N> INLINE Place<N> locate(const Walk<N>& walk, i64 index) {
  Place<N> place = {};
  int rank = walk.rank;
#pragma unroll 1
  for (int axis = 0; axis < rank; axis++) {
    i64 position = axis + 1 < rank ? peel(index, walk.size[axis]) : index;
    if (axis == 0) place.column = position;
#pragma unroll
    for (int n = 0; n < N; n++) place.offset[n] += position * walk.stride[n][axis];
  }
  return place;
}

// Elements that one instruction loads or stores, or two if they have 64 bits.
template <class T> struct alignas(sizeof(T) < 8 ? PACK * sizeof(T) : 16) Pack {
  T at[PACK];
};

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define EACH(i) UNROLLED(i, PACK)

template <class T> INLINE bool starts_pack(const T* address) {
  return u64(address) % alignof(Pack<T>) == 0;
}

template <class T> INLINE Pack<T> aligned_pack(const T* first) { return *reinterpret_cast<const Pack<T>*>(first); }

constexpr u32 WHOLE_WARP = 0xFFFFFFFF;

// Combines the values of each row of a block, whose width is a power of two up to a warp's.
template <class T, class Combine> INLINE T across_lanes(T value, int lanes, Combine combine) {
#pragma unroll 1
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
  }
  return value;
}

template <class T> INLINE T infinity() { return T(__int_as_float(0x7F800000)); }

// A sum that keeps what each addition rounds away, so that its error doesn't grow with its length.
template <class T> struct CompensatedSum {
  T total = 0, lost = 0;

  INLINE void add(T term) {
    T corrected = term + lost, next = total + corrected;
    lost = fabs(next) < infinity<T>() ? (total - next) + corrected : T(0);
    total = next;
  }

  INLINE T value() const { return total + lost; }
};

// Unlike `max` and `min`, these let NaN win.
template <class T> INLINE T greater_of(T a, T b) { return a > b || a != a ? a : b; }
template <class T> INLINE T lesser_of(T a, T b) { return a < b || a != a ? a : b; }
