// Mesa copies an argument that is passed by value member by member. In SPIR-V a union is a struct
// with just one of its members, whose padding may hold the bytes of another.

#include <string_view>

#include "lower/passes/passes.h"
#include "lower/spirv/module.h"

namespace trefoil::lower {
namespace {

bool holds_union(const glsl_type* type) {
  type = glsl_without_array(type);
  if (!glsl_type_is_struct(type)) return false;
  if (std::string_view(glsl_get_type_name(type)).starts_with(spirv::union_prefix)) return true;
  for (unsigned member = 0; member < glsl_get_length(type); ++member) {
    if (holds_union(glsl_get_struct_field(type, member))) return true;
  }
  return false;
}

}  // namespace

bool copy_unions_whole(nir_shader* shader) {
  return rewrite_intrinsics(shader, [](nir_builder* b, nir_intrinsic_instr* copy) noexcept {
    if (copy->intrinsic != nir_intrinsic_copy_deref) return false;
    nir_deref_instr* to = nir_src_as_deref(copy->src[0]);
    if (!holds_union(to->type)) return false;
    nir_memcpy_deref(b, to, nir_src_as_deref(copy->src[1]),
                     nir_imm_int64(b, glsl_get_cl_size(to->type)));
    nir_instr_remove(&copy->instr);
    return true;
  });
}

}  // namespace trefoil::lower
