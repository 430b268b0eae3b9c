// What is sorted: an element's key, as an unsigned number in the elements' order, and its position.
#pragma once

#include "common.cuh"

struct alignas(16) Entry {
  u64 key;
  i64 position;

  // No two are equal, so any way of sorting them is stable.
  INLINE bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};
