#include "api/guard.h"

#include <pthread.h>

namespace trefoil {
namespace {

thread_local Call* current_call = nullptr;

}  // namespace

// Cancelling a thread unwinds its stack, which no entry point can let through.
Call::Call() noexcept : outer_(std::exchange(current_call, this)) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

Call::~Call() {
  current_call = outer_;
  pthread_setcancelstate(cancel_state_, nullptr);
}

Object* Call::look_up(const void* handle) noexcept {
  Object* object = handles::find(handle);
  Call* call = current_call;
  if (object && call && !call->context_) call->context_ = object->owning_context();
  return object;
}

void Call::report_to(const Context& context) noexcept { current_call->context_ = &context; }

cl_int Call::failed(const char* where) const noexcept { return report_exception(where, context_); }

void reject_handle(const void* handle, cl_int code) {
  require(handle != nullptr, code, "the handle is null");
  require(handles::find(handle) != nullptr, code,
          "the handle has been released, or never came from this platform");
  fail(code, "the handle is that of another kind of object");
}

}  // namespace trefoil
