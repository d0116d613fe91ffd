#pragma once

struct pipe_context;
struct pipe_screen;

namespace trefoil::lanepipe {

pipe_context* create_context(pipe_screen* screen, void* owner, unsigned flags);

}  // namespace trefoil::lanepipe
