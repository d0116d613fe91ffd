#pragma once

struct nir_shader;

namespace trefoil::lower {

// Unrolls counted loops that index private arrays, so that those arrays can become registers. NIR's
// own unrolling stops at a few dozen turns, and at loops with loops inside. Returns progress.
bool unroll_private_loops(nir_shader* shader);

}  // namespace trefoil::lower
