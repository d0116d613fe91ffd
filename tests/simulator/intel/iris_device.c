// iris's headers are not C++.

#include "iris/iris_screen.h"

const struct intel_device_info* trefoil_device_of_iris(struct pipe_screen* screen) {
  return ((struct iris_screen*)screen)->devinfo;
}
