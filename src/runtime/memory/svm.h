#pragma once

// Shared virtual memory. Only CPU devices have it, so it is plain host memory of every kind at
// once. The record of allocations serves only to free them and to check arguments.

#include <cstddef>
#include <optional>

namespace trefoil::svm {

void* allocate(size_t size, size_t alignment);
// False for a pointer that allocate() did not give.
bool free(void* pointer);
// From `pointer` to the end of the allocation that it lies in, if there is one.
std::optional<size_t> bytes_left(const void* pointer);

}  // namespace trefoil::svm
