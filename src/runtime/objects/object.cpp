#include "runtime/objects/object.h"

#include "runtime/objects/context.h"
#include "runtime/schedule/threads.h"

namespace trefoil {

bool Object::usable() const {
  if (!is_forked_child() || !owning_context()) return true;
  return std::ranges::all_of(owning_context()->devices(),
                             [](const auto& device) { return device->available(); });
}

bool Object::try_hold(const Object& object) {
  unsigned count = object.references_;
  while (count != 0 && !object.references_.compare_exchange_weak(count, count + 1)) {
  }
  return count != 0;
}

void Object::destroy() const {
  // Destructor callbacks are given the handle, and must not reach what is left of the object.
  handles::invalidate(slot_);
  delete this;
}

void Object::retain() {
  if (application_references_++ == 0) hold();
}

bool Object::release() {
  cl_uint count = application_references_;
  do {
    if (count == 0) return false;
  } while (!application_references_.compare_exchange_weak(count, count - 1));
  if (count == 1 && usable()) {
    released_by_application();
    drop();
  }
  return true;
}

}  // namespace trefoil
