#include "drivers/lanepipe/analysis/order.h"

#include "drivers/lanepipe/instructions.h"
#include "nir/probe.h"

namespace trefoil::lanepipe {

bool sees_order_of_atomics(nir_shader* shader) {
  bool sees = false;
  for_each_reached_instruction(&nir_shader_get_entrypoint(shader)->cf_node, [&](nir_instr* each) {
    const auto access = access_of(each);
    if (!access || access->kind != AccessInfo::Kind::atomic) return;
    const nir_atomic_op operation = nir_intrinsic_atomic_op(nir_instr_as_intrinsic(each));
    sees |= !nir_def_is_unused(nir_instr_def(each)) || operation == nir_atomic_op_xchg ||
            operation == nir_atomic_op_cmpxchg;
  });
  return sees;
}

bool assumes_lockstep(nir_function_impl* function, const Shapes& shapes) {
  // In a checked kernel each access may have a branch of its own.
  const bool is_checked = any_instruction(&function->cf_node, is_probe);
  Displaced stored{};
  nir_foreach_block(block, function) {
    if (!is_checked) stored = {};
    nir_foreach_instr(instruction, block) {
      const auto access = access_of(instruction);
      if (!access || access->space != Space::shared) continue;
      const Displaced own = displaced(*access);
      const int64_t stride = shapes[access->address].stride;
      if (access->kind == AccessInfo::Kind::store) {
        stored = own;
      } else if (stride != 0 && nir_scalar_equal(own.base, stored.base)) {
        const int64_t distance = own.offset - stored.offset;
        if (distance != 0 && distance % stride == 0 && std::abs(distance / stride) < lockstep_lanes)
          return true;
      }
    }
  }
  return false;
}

}  // namespace trefoil::lanepipe
