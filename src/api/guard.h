#pragma once

// The boundary between C and the driver. Entry points are defined at global scope with the names
// and types of the Khronos headers; the dispatch table finds them by name.

#include <CL/cl.h>

#include <span>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "runtime/objects/error.h"
#include "runtime/objects/object.h"
#include "util/default_arithmetic.h"

namespace trefoil {

// One call of an entry point on this thread.
class Call {
 public:
  Call() noexcept;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // The object behind a handle, or null. The first one with a context decides whose callback
  // hears of an error in the current call.
  static Object* look_up(const void* handle) noexcept;
  // Makes the current call's errors go to `context`, for a call that is given no handle of it.
  static void report_to(const Context& context) noexcept;

  // Inside a catch block: reports the exception and gives its code.
  cl_int failed(const char* where) const noexcept;

 private:
  DefaultArithmetic arithmetic_;
  Call* outer_;
  int cancel_state_ = 0;
  const Context* context_ = nullptr;
};

// The body of an entry point that returns a status.
template <typename Body>
cl_int guard(Body&& body, const char* where = __builtin_FUNCTION()) noexcept {
  Call call;
  try {
    body();
    return CL_SUCCESS;
  } catch (...) {
    return call.failed(where);
  }
}

// Gives the application its first reference to a new object.
template <typename T>
typename T::Handle publish(const Ref<T>& object) {
  object->retain();
  return object->handle();
}

// The body of an entry point that returns a pointer, or a Ref to be published; null on failure.
template <typename Body>
auto guard(cl_int* status_out, Body&& body, const char* where = __builtin_FUNCTION()) noexcept {
  const auto pointer = [&] {
    if constexpr (std::is_pointer_v<decltype(body())>) {
      return body();
    } else {
      return publish(body());
    }
  };
  decltype(pointer()) result = nullptr;
  const cl_int status = guard([&] { result = pointer(); }, where);
  if (status_out) *status_out = status;
  return result;
}

[[noreturn]] void reject_handle(const void* handle, cl_int code);

// Fails with `code` for a handle that is null, released, of another type or no handle at all.
template <typename T>
T& object_behind(typename T::Handle handle, cl_int code = T::invalid_code) {
  Object* object = Call::look_up(handle);
  // The first test is much quicker, and mostly enough.
  if (!object || (&typeid(*object) != &typeid(T) && !dynamic_cast<T*>(object))) {
    reject_handle(handle, code);
  }
  return static_cast<T&>(*object);
}

// The same, for an object that is about to be used.
template <typename T>
T& from_handle(typename T::Handle handle, cl_int code = T::invalid_code) {
  T& object = object_behind<T>(handle, code);
  require(object.usable(), CL_OUT_OF_RESOURCES,
          "the process has forked, and the context's devices are not available in the child");
  return object;
}

template <typename T>
std::vector<Ref<T>> from_handles(const typename T::Handle* handles, cl_uint count,
                                 cl_int code = T::invalid_code) {
  std::vector<Ref<T>> objects;
  for (const auto handle : std::span(handles, count)) {
    objects.emplace_back(from_handle<T>(handle, code));
  }
  return objects;
}

// The whole of clRetain* and clRelease*.
template <typename T>
cl_int retain_handle(typename T::Handle handle, const char* where = __builtin_FUNCTION()) noexcept {
  return guard([&] { object_behind<T>(handle).retain(); }, where);
}

template <typename T>
cl_int release_handle(typename T::Handle handle,
                      const char* where = __builtin_FUNCTION()) noexcept {
  return guard(
      [&] {
        require(object_behind<T>(handle).release(), T::invalid_code,
                "the object has been released more often than it was retained");
      },
      where);
}

// A zero-terminated list of name and value pairs, with its terminator; empty for null.
template <typename Property>
std::vector<Property> copy_properties(const Property* list) {
  if (!list) return {};
  const Property* end = list;
  while (*end) end += 2;
  return {list, end + 1};
}

}  // namespace trefoil
