#pragma once

// The size protocol of every clGet*Info call, and of every call that returns an array.

#include <CL/cl.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/objects/error.h"

namespace trefoil {

// Proof that a query was answered: only InfoWriter makes one.
class Answered {
  friend class InfoWriter;
  Answered() = default;
};

class InfoWriter {
 public:
  InfoWriter(size_t capacity, void* destination, size_t* size_out)
      : capacity_(capacity), destination_(destination), size_out_(size_out) {}

  // The type is always spelled out, as the specification gives it.
  template <typename T>
  Answered value(const std::type_identity_t<T>& answer) const {
    return array<T>({&answer, 1});
  }
  template <typename T>
  Answered array(std::span<const std::type_identity_t<T>> answer) const {
    return bytes(answer.data(), answer.size_bytes());
  }
  // The handles of a range of Refs.
  template <typename Handle, typename Objects>
  Answered handles(const Objects& objects) const {
    std::vector<Handle> answer;
    for (const auto& object : objects) answer.push_back(object->handle());
    return array<Handle>(answer);
  }
  Answered string(std::string_view answer) const;
  // Checks and reports `size`, but leaves the buffer to the caller.
  Answered size_only(size_t size) const;

  size_t capacity() const { return capacity_; }
  void* destination() const { return destination_; }

 private:
  Answered bytes(const void* answer, size_t size) const;

  size_t capacity_;
  void* destination_;
  size_t* size_out_;
};

// For the default case of a query: CL_INVALID_VALUE, naming the token.
[[noreturn]] void unknown_query(cl_uint name);

// The three last arguments of clGetPlatformIDs and its like.
template <typename T>
class ListWriter {
 public:
  ListWriter(cl_uint capacity, T* destination, cl_uint* count_out)
      : capacity_(capacity), destination_(destination), count_out_(count_out) {}

  // Writes what fits and reports the total. An array of no entries is an error.
  void write_what_fits(std::span<const T> answer) const {
    require_room(1);
    if (destination_) {
      std::copy_n(answer.begin(), std::min<size_t>(capacity_, answer.size()), destination_);
    }
    if (count_out_) *count_out_ = answer.size();
  }

  // For new objects: the array must hold all `count`. `make()` gives a vector of their Refs, and
  // is not called when only the count is asked for.
  template <typename Make>
  void create_all(size_t count, Make&& make) const {
    require_room(count);
    if (destination_) {
      T* next = destination_;
      for (const auto& object : make()) {
        object->retain();
        *next++ = object->handle();
      }
    }
    if (count_out_) *count_out_ = count;
  }

 private:
  void require_room(size_t count) const {
    require(!destination_ || capacity_ >= count, CL_INVALID_VALUE, "the array has ", capacity_,
            " entries and needs at least ", count);
  }

  cl_uint capacity_;
  T* destination_;
  cl_uint* count_out_;
};

}  // namespace trefoil
