#pragma once

struct nir_shader;
struct pipe_screen;

namespace trefoil::simulator {

// Makes a kernel that was lowered for iris fit for llvmpipe. It first applies those passes of
// iris's that decide a result.
void translate_for_llvmpipe(nir_shader* shader, pipe_screen* iris);

// The size of llvmpipe's sub-groups, which is also one of iris's.
unsigned sub_group_size();

}  // namespace trefoil::simulator
