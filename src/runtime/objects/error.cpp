#include "runtime/objects/error.h"

#include <cstdio>
#include <new>

#include "device/failure.h"
#include "runtime/objects/context.h"
#include "util/settings.h"
#include "util/working.h"

namespace trefoil {
namespace {

cl_int report(std::string_view where, const Context* context, Unheard unheard, cl_int code,
              const char* reason) noexcept {
  const bool call_back = context && context->on_error();
  // What an exiting process leaves undone is no news.
  const bool print = settings().debug.errors ||
                     (unheard == Unheard::printed && !call_back && !libraries_are_closed());
  if (!print && !call_back) return code;
  try {
    const std::string message = concat(where, ": ", error_name(code), ": ", reason);
    if (print) std::fprintf(stderr, "trefoil: %s\n", message.c_str());
    if (call_back) context->on_error()(message.c_str());
  } catch (const std::bad_alloc&) {
    // With no memory for a message, the code alone has to do.
  }
  return code;
}

}  // namespace

cl_int report_exception(std::string_view where, const Context* context, Unheard unheard) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(where, context, unheard, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return report(where, context, unheard, CL_OUT_OF_HOST_MEMORY, "an allocation failed");
  } catch (const device::AllocationFailure& error) {
    return report(where, context, unheard, CL_MEM_OBJECT_ALLOCATION_FAILURE, error.what());
  } catch (const std::exception& error) {
    return report(where, context, unheard, CL_OUT_OF_RESOURCES, error.what());
  } catch (...) {
    return report(where, context, unheard, CL_OUT_OF_RESOURCES, "an exception of unknown type");
  }
}

}  // namespace trefoil
