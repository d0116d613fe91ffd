#include "drivers/lanepipe/analysis/streams.h"

#include "drivers/lanepipe/analysis/contention.h"
#include "drivers/lanepipe/analysis/cost.h"
#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

// The step of a value that the loop leaves alone, or of one of its counters.
Step own_step(nir_scalar value, nir_loop* loop) {
  const nir_block* first = nir_loop_first_block(loop);
  nir_instr* instruction = value.def->parent_instr;
  if (instruction->block->index < first->index || nir_scalar_is_const(value)) return 0;
  if (instruction->type == nir_instr_type_phi) {
    nir_block* last = nir_loop_last_block(loop);
    if (instruction->block != first || first->predecessors->entries != 2 ||
        last->successors[0] != first)
      return std::nullopt;
    return lead_over(source(nir_phi_get_src_from_block(nir_instr_as_phi(instruction), last)->src),
                     value);
  }
  const auto load = access_of(instruction);
  const bool argument =
      load && load->space == Space::arguments && nir_scalar_is_const(load->address);
  return argument ? Step(0) : std::nullopt;
}

bool is_scattered(const AccessInfo& access, const Shapes& shapes) {
  const Shape& address = shapes[access.address];
  return !address.regular || !access.is_dense(address.stride);
}

// Both ways of running a kernel, in rough instructions for each work-item.
class Contest {
 public:
  Contest(const Shapes& shapes, const Variant& variant) : shapes_(shapes), variant_(variant) {}

  void add(nir_block* block) {
    nir_loop* loop = loop_of(&block->cf_node);
    const bool ragged = loop && (shapes_.exits(loop).breaks & by_lane) != 0;
    double together = 0;
    double alone = 0;
    nir_foreach_instr(instruction, block) {
      const nir_def* value = nir_instr_def(instruction);
      if (const auto access = access_of(instruction)) {
        together += access_cost(instruction, *access, ragged);
        alone += access->components;
      } else if (instruction->type == nir_instr_type_alu) {
        together += 1.0 / host_target().lanes();
        // Most 64-bit arithmetic makes addresses, which scalar accesses form for nothing.
        alone += value->bit_size == 64 ? 0.4 : 1;
      }
    }
    if (nir_if* branch = nir_block_get_following_if(block);
        branch && !shapes_[source(branch->condition)].regular) {
      alone += jumps_out(&branch->cf_node) ? mispredicted_exit : mispredicted_branch;
    }
    together_ += together * weight(block) * (ragged ? 1.5 : 1);
    alone_ += alone * weight(block) * (loop && is_plain(loop) ? 0.25 : 1);
  }

  bool alone_wins() const { return may_win_ && alone_ < together_; }

 private:
  static constexpr double mispredicted_exit = 2;
  static constexpr double mispredicted_branch = 8;

  double access_cost(const nir_instr* instruction, const AccessInfo& access, bool ragged) {
    if (is_retried(instruction, variant_)) {
      may_win_ = true;
      return shapes_[access.address].has(by_lane) ? 20 : 50;
    }
    if (!is_scattered(access, shapes_)) return 2.0 * access.components / host_target().lanes();
    const bool stream = is_stream(instruction, shapes_, variant_);
    may_win_ |= stream;
    if (stream && access.kind == AccessInfo::Kind::store) return 8;
    // widen_streams() takes these.
    if (stream && !ragged) return 0.8 * access.components;
    return ragged ? 5 : 3;
  }

  // LLVM can vectorise this loop along its turns.
  bool is_plain(nir_loop* loop) const {
    constexpr unsigned blocks_round_one_exit = 3;
    if (nir_loop_last_block(loop)->index !=
        nir_loop_first_block(loop)->index + blocks_round_one_exit) {
      return false;
    }
    return !any_instruction(&loop->cf_node, [&](nir_instr* instruction) {
      if (instruction->type == nir_instr_type_phi) {
        return !step_of({nir_instr_def(instruction), 0}, loop);
      }
      const auto access = access_of(instruction);
      return access && access->space != Space::arguments &&
             step_of(*access, loop, variant_) != access->bytes();
    });
  }

  const Shapes& shapes_;
  const Variant& variant_;
  double together_ = 0;
  double alone_ = 0;
  bool may_win_ = false;
};

}  // namespace

std::optional<int64_t> lead_over(nir_scalar value, nir_scalar base) {
  if (nir_scalar_equal(value, base)) return 0;
  for (unsigned side = 0; side < 2 && operation_of(value) == nir_op_iadd; ++side) {
    if (nir_scalar_equal(operand(value, side), base) &&
        nir_scalar_is_const(operand(value, 1 - side))) {
      return nir_scalar_as_int(operand(value, 1 - side));
    }
  }
  return std::nullopt;
}

Step step_of(nir_scalar value, nir_loop* loop) {
  return follow_step(value, false, [loop](nir_scalar term) { return own_step(term, loop); });
}

Step step_of(const AccessInfo& access, nir_loop* loop, const Variant& variant) {
  // For an address within a small object, the step modulo 2^32 is all of it.
  return follow_step(access.address, is_in_small_object(access, variant),
                     [loop](nir_scalar term) { return own_step(term, loop); });
}

bool is_stream(const nir_instr* instruction, const Shapes& shapes, const Variant& variant) {
  const auto access = access_of(instruction);
  nir_loop* loop = loop_of(&instruction->block->cf_node);
  return access && loop && access->space == Space::global && is_scattered(*access, shapes) &&
         step_of(*access, loop, variant) == access->bytes();
}

bool runs_better_alone(nir_function_impl* function, const Shapes& shapes, const Variant& variant) {
  Contest contest(shapes, variant);
  nir_foreach_block(block, function) contest.add(block);
  return contest.alone_wins();
}

}  // namespace trefoil::lanepipe
