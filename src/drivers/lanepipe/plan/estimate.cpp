#include "drivers/lanepipe/plan/estimate.h"

#include <algorithm>
#include <cmath>

#include "drivers/lanepipe/analysis/prices.h"
#include "drivers/lanepipe/analysis/regions.h"
#include "drivers/lanepipe/analysis/streams.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/DenseSet.h"

namespace trefoil::lanepipe {
namespace {

constexpr double misprediction = 15;
// The processor overlaps independent chains that are within so many cycles of work of each other.
constexpr double window = 30;
// More work than this in one turn no longer fits the cache of decoded instructions, and soon no
// other.
constexpr double decoded_cycles = 900;
constexpr double least_chance = 1e-6;
constexpr double general_registers = 13;
// For each gang that a region or a flat kernel starts.
constexpr double gang_overhead = 3;

// Two limits that mostly hide each other.
double overlapped(double one, double other) {
  return std::cbrt(one * one * one + other * other * other);
}

bool is_innermost(nir_loop* loop) {
  nir_foreach_block_in_cf_node(block, &loop->cf_node) {
    if (nir_block_get_following_loop(block)) return false;
  }
  return true;
}

// The wide end of an address becomes part of the access, and no vector.
void fold(nir_scalar value, const Shapes& shapes, std::vector<bool>& folded) {
  const nir_op operation = operation_of(value);
  const bool widens = operation == nir_op_i2i64 || operation == nir_op_u2u64;
  if (value.def->bit_size != 64 || folded[shapes.index()(value)] ||
      (!widens && operation != nir_op_iadd && operation != nir_op_ishl &&
       operation != nir_op_imul)) {
    return;
  }
  folded[shapes.index()(value)] = true;
  if (!widens) fold(operand(value, shapes[operand(value, 0)].has(by_lane) ? 0 : 1), shapes, folded);
}

// Two numbers are seldom equal.
double chance_of(nir_scalar condition) {
  const nir_op test = operation_of(condition);
  return test == nir_op_ieq ? 0.1 : test == nir_op_ine ? 0.9 : 0.5;
}

bool reads_memory(nir_instr* instruction) {
  const auto access = access_of(instruction);
  return access && access->space != Space::arguments;
}

Variant spread_out(Variant variant) {
  variant.scalar = false;
  return variant;
}

}  // namespace

class GangEstimate {
 public:
  GangEstimate(const Estimator& estimator, const Gang& gang)
      : estimator_(estimator),
        variant_(estimator.arrangement_.variant),
        gang_(gang),
        function_(estimator.arrangement_.function()),
        shapes_(function_, variant_, gang),
        layouts_(shapes_, estimator.arrangement_.packs),
        regions_(function_, shapes_, layouts_) {}

  double cycles() {
    // That would be the plan without packs once more.
    if (!estimator_.arrangement_.packs.empty() && !layouts_.gains_by_packs()) return INFINITY;
    if (variant_.walk == Walk::flat) {
      return (gang_overhead + of_list(&function_->body, {})) / gang_.items();
    }
    const uint32_t row = variant_.extent()[0];
    const double filled = double(row) / double(llvm::alignTo(row, gang_.width()));
    return of_list(&function_->body, {.masked = filled < 1}) / gang_.items() / filled;
  }

 private:
  struct Context {
    double chance = 1;  // That a work-item gets here, once its gang has come to the loop's turn.
    bool masked = false;
  };

  // The values that are alive, by the place of their last use.
  struct Pressure {
    std::multimap<uint32_t, double> alive;
    double taken = 0;

    void add(uint32_t last_use, double registers) {
      if (registers > 0) alive.emplace(last_use, registers);
      taken += registers;
    }
    // The share of values that are not in a register.
    double spilled(uint32_t place, double capacity) {
      for (; !alive.empty() && alive.begin()->first <= place; alive.erase(alive.begin())) {
        taken -= alive.begin()->second;
      }
      return taken > capacity ? 1 - capacity / taken : 0;
    }
  };

  double of_value(nir_scalar value, nir_instr* instruction) {
    const size_t index = shapes_.index()(value);
    const Shape& shape = shapes_[value];
    const double vectors = registers_of(value, shapes_, layouts_);
    const double scalars = vectors > 0 ? 0 : shape.has(by_row) ? gang_.rows : 1;
    // A load from a regular address is made again where it is needed.
    const auto access = access_of(instruction);
    if (!access || !shapes_[access->address].regular || shape.has(by_lane)) {
      vectors_.add(estimator_.last_use_[index], vectors);
      if (shape.varies != 0) scalars_.add(estimator_.last_use_[index], scalars);
    }
    spills_ +=
        vectors * 0.8 * vectors_.spilled(instruction->index, host_target().vector_registers - 2) +
        scalars * 0.5 * scalars_.spilled(instruction->index, general_registers);
    const bool kept = regions_.carried(value) && shape.varies != 0;
    return kept ? 1.5 * (vectors + scalars) : 0;
  }

  double of_block(nir_block* block, const Context& context) {
    double work = 0;
    nir_foreach_instr(instruction, block) {
      nir_def* defined = nir_instr_def(instruction);
      if (defined && estimator_.folded_[shapes_.index()({defined, 0})]) {
        const Shape& shape = shapes_[{defined, 0}];
        if (shape.regular) work += 0.1 * (shape.has(by_row) ? gang_.rows : 1);
        continue;
      }
      work += price_of(instruction, shapes_, layouts_, context.masked);
      for (unsigned component = 0; defined && component < defined->num_components; ++component) {
        const nir_scalar value{defined, component};
        if (nir_scalar_equal(nir_scalar_chase_movs(value), value) && !is_ambient(value)) {
          work += of_value(value, instruction);
        }
      }
    }
    // Loads and stores have ports of their own.
    work = overlapped(work, spills_) + 0.25 * spills_;
    spills_ = 0;
    if (work > decoded_cycles) work *= std::min(1 + work / decoded_cycles / 12, 2.0);
    const double depth = estimator_.depths_[block->index];
    // The only gang of a group has no other to overlap with, and each step waits for the last.
    if (gang_.items() > 1 && is_in_step(&block->cf_node) && share_of_group() == 1)
      return work + depth;
    return std::hypot(work, depth * std::min(1.0, work / window));
  }

  bool is_in_step(const nir_cf_node* node) const {
    const nir_loop* loop = loop_of(node);
    return loop && regions_.belongs_to_group(&loop->cf_node);
  }

  // A region that needs no gangs runs once for the whole group.
  double of_step(nir_block* block, const Context& context) {
    const double own = of_block(block, context);
    if (variant_.walk == Walk::flat) return own;
    if (!regions_.needs_gangs(regions_.of(block))) return own * share_of_group();
    const nir_cf_node* before = nir_cf_node_prev(&block->cf_node);
    const bool begins = regions_.belongs_to_group(before ? before : block->cf_node.parent);
    return own + (!begins ? 0 : gang_.items() == 1 ? 1 : gang_overhead);
  }

  double share_of_group() const {
    const auto [width, height, depth] = variant_.extent();
    return std::min(1.0, double(gang_.items()) / (width * height * depth));
  }

  // That any work-item of the gang does what each does with that chance.
  double chance_for_gang(double chance) const { return 1 - std::pow(1 - chance, gang_.items()); }

  // Of deciding, and of the masks.
  double of_branch(nir_if* branch, const Context& context) const {
    const Shape& shape = shapes_[source(branch->condition)];
    if (!shape.has(within_gang)) return regions_.belongs_to_group(&branch->cf_node) ? 0 : 0.5;
    const bool bare = jumps_out(&branch->cf_node) &&
                      exec_list_is_singular(&nir_if_first_then_block(branch)->instr_list);
    // With seven registers for masks, two sets of four go through memory.
    const bool spills =
        host_target().mask_registers && gang_.parts() >= 4 && context.masked && !bare;
    return 0.5 + (shape.regular ? gang_.rows : 1 + 0.8 * gang_.parts()) +
           (spills ? 2 * gang_.parts() : 0);
  }

  double of_if(nir_if* branch, const Context& context) {
    const nir_scalar condition = source(branch->condition);
    const bool leaves = jumps_out(&branch->cf_node);
    const bool by_data = !estimator_.spread_[condition].regular && !leaves;
    const bool one_sided = leaves || nir_cf_list_is_empty_block(&branch->then_list) ||
                           nir_cf_list_is_empty_block(&branch->else_list);
    // A test of the local id whose outcome moves from step to step, as in a wavefront, keeps out
    // about half of a group. A gang as wide as the group is seldom all in or all out.
    const bool moves = !leaves && !by_data && estimator_.spread_[condition].has(by_lane) &&
                       is_in_step(&branch->cf_node);
    const double chance = chance_of(condition);
    double total = of_branch(branch, context);
    for (const auto& [side, own] :
         {std::pair{&branch->then_list, chance}, {&branch->else_list, 1 - chance}}) {
      Context inner = context;
      inner.masked |=
          !shapes_[condition].regular || (moves && gang_.width() == variant_.extent()[0]);
      double share = one_sided && !(moves && gang_.items() == 1) ? 1 : 0.5;
      if (by_data) {
        inner.chance = std::max(inner.chance * own, least_chance);
        share = chance_for_gang(inner.chance) / chance_for_gang(context.chance);
        total += misprediction * std::min(share, 1 - share) * 0.3;
      }
      total += share * of_list(side, inner);
    }
    return total;
  }

  // The lanes wait for the work-item with most turns. Neighbours in an image differ least, and
  // loops that only compute differ most.
  double idling(nir_loop* loop) const {
    if (variant_.refills && !loop_of(&loop_of(&loop->cf_node)->cf_node)) return 1.4;
    if (gang_.items() == 1) return 1;
    if (variant_.several_rows) return 1 + 0.1 * std::log2(gang_.items());
    const bool wild =
        !any_instruction(&loop->cf_node, reads_memory) && estimator_.arrangement_.turns[loop] > 40;
    return (1 + 0.12 * std::log2(gang_.items())) * (wild ? 3 : 1);
  }

  // Of the values from outside that each turn needs.
  double invariant_registers(nir_loop* loop) const {
    llvm::DenseSet<size_t> seen;
    double registers = 0;
    for_each_instruction(&loop->cf_node, [&](nir_instr* instruction) {
      if (instruction->type != nir_instr_type_alu) return;
      for_each_operand(instruction, [&](nir_scalar used) {
        if (used.def->parent_instr->block->index < nir_loop_first_block(loop)->index &&
            !shapes_[used].regular && seen.insert(shapes_.index()(used)).second) {
          registers += registers_of(used, shapes_, layouts_);
        }
      });
    });
    return registers;
  }

  // Once what goes from turn to turn fills the registers, LLVM moves far more than the excess.
  double carried_spills(nir_loop* loop) const {
    if (regions_.belongs_to_group(&loop->cf_node)) return 0;
    double registers = 0;
    nir_foreach_phi(phi, nir_loop_first_block(loop)) {
      registers += registers_of({&phi->def, 0}, shapes_, layouts_);
    }
    const double capacity = host_target().vector_registers;
    return registers > capacity - 3 ? 1.5 * (registers - capacity / 2) : 0;
  }

  double of_loop(nir_loop* loop, const Context& context) {
    const bool ragged = ends_by_data(loop, estimator_.spread_);
    // What a loop does not use is spilled round it.
    Pressure outer_vectors = std::exchange(vectors_, {});
    Pressure outer_scalars = std::exchange(scalars_, {});
    vectors_.add(UINT32_MAX, invariant_registers(loop) / 2);
    double leaving = 0;
    if ((shapes_.exits(loop).breaks & within_gang) != 0) {
      nir_foreach_phi(phi, nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node))) {
        leaving += registers_of({&phi->def, 0}, shapes_, layouts_);
      }
      vectors_.add(UINT32_MAX, leaving + (host_target().mask_registers ? 0 : gang_.parts()));
    }
    const bool masked = context.masked || (ragged && gang_.items() > 1);
    double turn = of_list(&loop->body, {.masked = masked}) + 0.45 * leaving + carried_spills(loop);
    vectors_ = std::move(outer_vectors);
    scalars_ = std::move(outer_scalars);
    if (gang_.items() == 1 && is_plain_loop(loop, variant_)) {
      turn /= 4;
    } else if (estimator_.recurrences_.contains(loop) &&
               !regions_.belongs_to_group(&loop->cf_node)) {
      turn = overlapped(turn, estimator_.recurrences_.at(loop));
    }
    turn *= estimator_.arrangement_.turns[loop];
    if (!ragged) return turn + 1;
    // The loop of rounds has no idle lanes of its own.
    return turn * (variant_.refills && !loop_of(&loop->cf_node) ? 1 : idling(loop)) + misprediction;
  }

  double of_list(exec_list* list, const Context& context) {
    double total = 0;
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (regions_.belongs_to_group(node)) {
        vectors_ = {};
        scalars_ = {};
      }
      total += node->type == nir_cf_node_block ? of_step(nir_cf_node_as_block(node), context)
               : node->type == nir_cf_node_if  ? of_if(nir_cf_node_as_if(node), context)
                                               : of_loop(nir_cf_node_as_loop(node), context);
    }
    return total;
  }

  const Estimator& estimator_;
  const Variant& variant_;
  Gang gang_;
  nir_function_impl* function_;
  Shapes shapes_;
  Layouts layouts_;
  Regions regions_;
  Pressure vectors_;
  Pressure scalars_;
  double spills_ = 0;  // Their cycles, in the current block.
};

Estimator::Estimator(const Arrangement& arrangement)
    : arrangement_(arrangement),
      spread_variant_(spread_out(arrangement.variant)),
      spread_(arrangement.function(), spread_variant_, {.lanes = host_target().lanes()}),
      folded_(spread_.index().size()),
      last_use_(spread_.index().size()) {
  nir_function_impl* function = arrangement.function();
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (const auto access = access_of(instruction)) fold(access->address, spread_, folded_);
  });
  std::map<unsigned, double> work;
  for_each_instruction(&function->cf_node, [&](nir_instr* each) { measure(each, work); });
  const double narrow = work[8] + work[16];
  if (work[64] > 2 * (work[32] + narrow)) {
    element_bits_ = 64;
  } else if (narrow > 2 * (work[32] + work[64])) {
    element_bits_ = work[8] > work[16] ? 8 : 16;
  }

  std::vector<double> ready(spread_.index().size());
  nir_foreach_block(block, function) depths_.push_back(time_of(&block->cf_node, ready));
  nir_foreach_block(block, function) {
    nir_loop* loop = nir_block_get_following_loop(block);
    if (!loop || !is_innermost(loop)) continue;
    // By the third turn only the chains from turn to turn add to the time.
    time_of(&loop->cf_node, ready);
    const double before = time_of(&loop->cf_node, ready);
    recurrences_[loop] = time_of(&loop->cf_node, ready) - before;
  }
}

void Estimator::measure(nir_instr* instruction, std::map<unsigned, double>& work) {
  // A value from outside a loop does not count in it, since it can be a memory operand.
  const auto use = [&](nir_scalar value, const nir_block* block, uint32_t place) {
    if (loop_of(&block->cf_node) != loop_of(&value.def->parent_instr->block->cf_node)) return;
    uint32_t& last = last_use_[spread_.index()(value)];
    last = std::max(last, place);
  };
  if (instruction->type == nir_instr_type_phi) {
    nir_foreach_phi_src(way, nir_instr_as_phi(instruction)) {
      use(source(way->src), way->pred, way->pred->end_ip);
    }
    return;
  }
  for_each_operand(instruction,
                   [&](nir_scalar value) { use(value, instruction->block, instruction->index); });
  const auto access = access_of(instruction);
  // A lane-by-lane access takes a few instructions for each, and a masked one has several forms.
  const nir_cf_node* outer = instruction->block->cf_node.parent;
  if (access && (!spread_[access->address].regular ||
                 (outer->type == nir_cf_node_if && outer->parent->type == nir_cf_node_if))) {
    instructions_ += 15;
  }
  nir_def* defined = nir_instr_def(instruction);
  if (!defined || spread_[{defined, 0}].regular || folded_[spread_.index()({defined, 0})]) return;
  ++instructions_;
  unsigned bits = widest_bits({defined, 0}, {});
  if (access && (access->space == Space::scratch || access->bytes() >= 4))
    bits = std::max(bits, 32U);
  work[bits] += weight(instruction->block);
}

// When the last value of `node` is ready, if all that comes from outside it is ready at the start.
double Estimator::time_of(nir_cf_node* node, std::vector<double>& ready) const {
  const uint32_t first = nir_cf_node_cf_tree_first(node)->index;
  const uint32_t last = nir_cf_node_cf_tree_last(node)->index;
  const bool scalar = arrangement_.variant.scalar && arrangement_.packs.empty();
  double latest = 0;
  for_each_instruction(node, [&](nir_instr* instruction) {
    nir_def* defined = nir_instr_def(instruction);
    if (!defined) return;
    double start = 0;
    const auto wait = [&](nir_scalar value) {
      const uint32_t block = value.def->parent_instr->block->index;
      if (first <= block && block <= last) start = std::max(start, ready[spread_.index()(value)]);
    };
    if (instruction->type != nir_instr_type_phi) {
      for_each_operand(instruction, wait);
    } else if (node->type != nir_cf_node_block) {
      nir_foreach_phi_src(way, nir_instr_as_phi(instruction)) wait(source(way->src));
    }
    const double end = start + latency_of(instruction, spread_, scalar);
    std::fill_n(ready.begin() + std::ptrdiff_t(spread_.index()({defined, 0})),
                defined->num_components, end);
    latest = std::max(latest, end);
  });
  return latest;
}

double Estimator::cycles(const Gang& gang) const { return GangEstimate(*this, gang).cycles(); }

}  // namespace trefoil::lanepipe
