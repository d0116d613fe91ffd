// Linked until the screen can compile kernels: the driver is simply not offered.
#include "drivers/lanepipe/lanepipe.h"

namespace trefoil::lanepipe {
pipe_screen* create_screen() { return nullptr; }
void set_largest_object(pipe_context* /*context*/, uint64_t /*bytes*/) {}
}  // namespace trefoil::lanepipe
