// Takes the place of mesa_drivers.c, Mesa's loader and libdrm in a build with only lanepipe.

#include <cstdlib>

#include "device/gallium/drivers/mesa_drivers.h"
#include "device/gallium/render_nodes.h"
#include "pipe-loader/pipe_loader.h"

bool trefoil_has_mesa_driver(const char* /*name*/) { return false; }
pipe_screen* trefoil_create_llvmpipe() { return nullptr; }

std::vector<trefoil::device::RenderNode> trefoil::device::render_nodes() { return {}; }

// With no render node, none of these is called.
bool pipe_loader_drm_probe_fd(pipe_loader_device**, int, bool) { std::abort(); }
pipe_screen* pipe_loader_create_screen(pipe_loader_device*, bool) { std::abort(); }
void pipe_loader_release(pipe_loader_device**, int) { std::abort(); }
