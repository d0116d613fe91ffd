#include "core/object.h"

namespace trefoil {

void Object::retain() {
  if (application_references_++ == 0) hold();
}

bool Object::release() {
  cl_uint count = application_references_;
  do {
    if (count == 0) return false;
  } while (!application_references_.compare_exchange_weak(count, count - 1));
  if (count == 1) {
    released_by_application();
    drop();
  }
  return true;
}

}  // namespace trefoil
