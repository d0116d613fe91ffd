#include "drivers/lanepipe/analysis/unsettled.h"

#include <vector>

#include "drivers/lanepipe/analysis/partition.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

struct Traffic {
  // No other thread sees shared memory, so it changes only by this. Which of its loads are atomic
  // or volatile is not known, since load_shared has no flags.
  bool writes_shared = false;
  // A work-item can learn that another's writes are done, as under a lock. Without that, a plain
  // load of global memory that changes within the region would be a data race.
  bool synchronises = false;

  void add(nir_instr* instruction) {
    if (const auto access = access_of(instruction)) {
      writes_shared |= access->space == Space::shared && access->kind != AccessInfo::Kind::load;
      synchronises |= access->kind == AccessInfo::Kind::atomic
                          ? !list_is_empty(&nir_instr_def(instruction)->uses)
                          : access->kind == AccessInfo::Kind::load && access->coherent;
    }
    synchronises |= is_fence(instruction) || is_patience(instruction);
  }

  bool unsettles(const AccessInfo& load) const {
    if (load.space == Space::shared) return writes_shared;
    return load.space == Space::global && !load.constant && synchronises;
  }
};

}  // namespace

std::set<const nir_instr*> find_unsettled_loads(nir_function_impl* function) {
  const Partition regions(function);
  if (regions.count() == 1) return {};
  std::vector<Traffic> traffic(regions.count() + 1);
  nir_foreach_block(block, function) {
    for_each_reached_instruction(&block->cf_node,
                                 [&](nir_instr* each) { traffic[regions.of(block)].add(each); });
  }
  std::set<const nir_instr*> loads;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (access && access->kind == AccessInfo::Kind::load &&
        traffic[regions.of(instruction->block)].unsettles(*access)) {
      loads.insert(instruction);
    }
  });
  return loads;
}

}  // namespace trefoil::lanepipe
