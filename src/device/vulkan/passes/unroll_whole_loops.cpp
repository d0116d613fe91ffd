#include "device/vulkan/passes/passes.h"
#include "nir/run_pass.h"

namespace trefoil::device::vulkan {
namespace {

// Instruction caches hold a few thousand.
constexpr unsigned most_turns = 16;
constexpr unsigned most_whole_instructions = 2500;

bool has_inner_loop(nir_loop* loop) {
  nir_foreach_block_in_cf_node(block, &loop->cf_node) {
    if (nir_block_get_following_loop(block)) return true;
  }
  return false;
}

}  // namespace

// A counter that becomes a constant takes divisions, masks and shifts with it.
bool unroll_whole_loops(nir_shader* shader) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  nir_metadata_require(function, nir_metadata_loop_analysis, nir_variable_mode{}, int{false});
  unsigned room = 2 * most_whole_instructions;
  bool chosen = false;
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (!loop || loop->control != nir_loop_control_none || has_inner_loop(loop)) continue;
    const nir_loop_info& info = *loop->info;
    if (!info.exact_trip_count_known || info.max_trip_count > most_turns) continue;
    const unsigned size = info.instr_cost * info.max_trip_count;
    if (size > std::min(room, most_whole_instructions)) continue;
    room -= size;
    loop->control = nir_loop_control_unroll;
    chosen = true;
  }
  return chosen && RUN_PASS(nir_opt_loop_unroll, shader);
}

}  // namespace trefoil::device::vulkan
