#include "drivers/lanepipe/analysis/turns.h"

#include <algorithm>

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

constexpr double usual_turns = 24;
constexpr double usual_turns_in_registers = 80;

}  // namespace

double weight(const nir_block* block) {
  double turns = 1;
  for (const nir_loop* loop = loop_of(&block->cf_node); loop; loop = loop_of(&loop->cf_node)) {
    turns *= 16;
  }
  return turns;
}

Turns::Turns(nir_function_impl* function) {
  nir_metadata_require(function, nir_metadata_loop_analysis, nir_variable_mode(0), int{false});
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (!loop) continue;
    const bool only_computes = !any_instruction(&loop->cf_node, [](nir_instr* instruction) {
      const auto access = access_of(instruction);
      return access && access->space != Space::arguments;
    });
    const double usual = only_computes ? usual_turns_in_registers : usual_turns;
    set(loop, usual);
    if (loop->info->max_trip_count == 0) continue;
    const double most = loop->info->max_trip_count;
    set(loop, loop->info->exact_trip_count_known ? most + 0.5 : std::min(most, usual));
  }
}

double Turns::operator[](const nir_loop* loop) const {
  const auto found = turns_.find(loop);
  return found == turns_.end() ? usual_turns : found->second;
}

}  // namespace trefoil::lanepipe
