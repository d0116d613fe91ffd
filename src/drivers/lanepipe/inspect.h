#pragma once

// What lanepipe would make of a finalized shader, for a typical launch: a large range, separate
// buffers, and images of four bytes a pixel. Both throw CodeFailure.

#include <string>

struct nir_shader;

namespace trefoil::lanepipe {

std::string remarks_on(nir_shader* shader);
std::string assembly_of(nir_shader* shader);

}  // namespace trefoil::lanepipe
