#pragma once

// Shared virtual memory. Only CPU devices have it, so it is plain host memory of every kind at
// once. The record of allocations serves to free them, to check arguments and to bound them.

#include <cstddef>
#include <optional>

namespace trefoil::svm {

void* allocate(size_t size, size_t alignment);
// False for a pointer that allocate() did not give.
bool free(void* pointer);
// From `pointer` to the end of the allocation that it lies in, if there is one.
std::optional<size_t> bytes_left(const void* pointer);

// The bytes on both sides of a pointer that arithmetic on it can reach.
struct Reach {
  size_t before;
  size_t after;
};

std::optional<Reach> reach_of(const void* pointer);

}  // namespace trefoil::svm
