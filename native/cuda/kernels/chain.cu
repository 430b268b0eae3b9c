// Runs a chain of elementwise steps on float32, the half types and bool, in one pass over memory.
//
// All threads take the same steps, so none diverges. Values lie in shared memory, since registers
// can't be chosen at run time.
#include "float_ops.cuh"

// The host has these too, in the backend's chain.rs and in ops/chain.rs.
constexpr int MOST_INPUTS = 8;
constexpr int MOST_RESULTS = 3;
constexpr int MOST_STEPS = 48;
constexpr int MOST_SLOTS = 8;
enum Link { Load, Constant, Unary, Binary, Where, Cast, Store };

// Results come first.
constexpr int OPERANDS = MOST_RESULTS + MOST_INPUTS;

// From the lowest bits up, a step has four each for its link, its dtype, its slot and the slots of
// three operands; eight for its op, or the number of an array; and the bits of a constant.
struct Program {
  i64 length;
  u64 step[MOST_STEPS + MOST_RESULTS];
  Operand array[OPERANDS];
};

INLINE i64 offset_in(const Walk<OPERANDS>& walk, int array, i64 index) {
  i64 offset = 0;
  int rank = walk.rank;
#pragma unroll 1
  for (int axis = 0; axis < rank; axis++) {
    offset += (axis + 1 < rank ? peel(index, walk.size[axis]) : index) * walk.stride[array][axis];
  }
  return offset;
}

// What storing the values as `dtype` and loading them again would give.
INLINE Pack<f32> rounded(Pack<f32> a, int dtype) {
  if (dtype == Bool) EACH(i) a.at[i] = a.at[i] != 0;
  if (is_half(dtype)) EACH(i) a.at[i] = from_half(to_half(a.at[i], dtype), dtype);
  return a;
}

KERNEL_FOR(2) chain(Walk<OPERANDS> walk, i64 width, Program program) {
  __shared__ Pack<f32> slots[MOST_SLOTS][BLOCK];
  FOR_EACH(index, walk.count) {
    i64 rest = index;
    int count = min(width - peel(rest, walk.size[0]) * PACK, i64(PACK));
#pragma unroll 1
    for (int number = 0; number < program.length; number++) {
      u64 step = program.step[number];
      int link = step & 15, dtype = step >> 4 & 15, op = step >> 24 & 255;
      auto operand = [&](int n) -> Pack<f32>& { return slots[step >> (8 + 4 * n) & 15][threadIdx.x]; };
      Pack<f32> value;
      if (link == Load || link == Store) {
        Operand array = program.array[op];
        i64 offset = offset_in(walk, op, index);
        if (link == Store) {
          write(array, offset, count, operand(0));
          continue;
        }
        value = dtype == Bool ? convert<f32>(load<u8>(array, offset, count)) : read<f32>(array, offset, count);
      } else if (link == Constant) {
        EACH(i) value.at[i] = __uint_as_float(step >> 32);
      } else if (link == Where) {
        Pack<f32> flags = operand(1), yes = operand(2), no = operand(3);
        EACH(i) value.at[i] = flags.at[i] != 0 ? yes.at[i] : no.at[i];
      } else {
        value = operand(1);
        if (link == Unary && op == LogicalNot) EACH(i) value.at[i] = 1 - value.at[i];
        if (link == Unary && op != LogicalNot) value = unary(op, value);
        if (link == Binary) value = binary(op, value, operand(2), dtype);
        value = rounded(value, dtype);
      }
      operand(0) = value;
    }
  }
}
