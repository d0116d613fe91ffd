#pragma once

#include <CL/cl.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "util/concat.h"

namespace trefoil {

// A failure with the OpenCL code that the application gets and the reason that a person reads.
class Error : public std::runtime_error {
 public:
  Error(cl_int code, const std::string& reason) : std::runtime_error(reason), code_(code) {}

  cl_int code() const { return code_; }

 private:
  cl_int code_;
};

template <typename... Parts>
[[noreturn, gnu::cold]] void fail(cl_int code, const Parts&... reason) {
  throw Error(code, concat(reason...));
}

// The parts of the reason are joined only on failure.
template <typename... Parts>
void require(bool condition, cl_int code, const Parts&... reason) {
  if (!condition) [[unlikely]] {
    fail(code, reason...);
  }
}

// "CL_INVALID_VALUE" for -30.
std::string error_name(cl_int code);

class Context;

// Whether a failure is printed where no callback hears of it. A command's is: its code comes once,
// from a later call, and a library such as PyOpenCL then makes that call again and goes on.
enum class Unheard : bool { dropped, printed };

// Inside a catch block: gives the exception's code, and tells TREFOIL_DEBUG=errors and the callback
// of `context`, if there is one. std::bad_alloc is CL_OUT_OF_HOST_MEMORY, a device's failed
// allocation is CL_MEM_OBJECT_ALLOCATION_FAILURE, and any other failure is CL_OUT_OF_RESOURCES.
cl_int report_exception(std::string_view where, const Context* context,
                        Unheard unheard = Unheard::dropped) noexcept;

}  // namespace trefoil
