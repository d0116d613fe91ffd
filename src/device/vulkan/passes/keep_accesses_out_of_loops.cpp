// `sums[i] += …` in a loop. Only an access that runs on each turn is moved, and what takes its
// place runs only if there is a turn, so the kernel touches no byte that it did not touch before.

#include <algorithm>
#include <optional>
#include <vector>

#include "device/vulkan/passes/passes.h"

namespace trefoil::device::vulkan {
namespace {

constexpr unsigned deepest_address = 12;
constexpr unsigned most_kept_bytes = 128;

// Bytes at a constant distance from an address.
struct Span {
  nir_def* base;
  int64_t offset = 0;
  unsigned components = 0;
  unsigned bit_size = 0;

  unsigned size() const { return components * bit_size / 8; }
  bool operator==(const Span&) const = default;
  bool misses(const Span& other) const {
    return base == other.base &&
           (offset + size() <= other.offset || other.offset + other.size() <= offset);
  }
};

bool is_store(const nir_intrinsic_instr* access) {
  return access->intrinsic == nir_intrinsic_store_global;
}

// Empty unless it is a plain load, or a plain store of a whole value.
std::optional<Span> span_of(nir_instr* instruction) {
  const nir_src* address = global_address(instruction);
  if (!address) return std::nullopt;
  const nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
  if ((!is_store(access) && access->intrinsic != nir_intrinsic_load_global) ||
      (nir_intrinsic_access(access) & (ACCESS_VOLATILE | ACCESS_COHERENT))) {
    return std::nullopt;
  }
  const nir_def* value = is_store(access) ? access->src[0].ssa : &access->def;
  if (is_store(access) &&
      nir_intrinsic_write_mask(access) != BITFIELD_MASK(value->num_components)) {
    return std::nullopt;
  }
  Span span{address->ssa, 0, value->num_components, value->bit_size};
  const nir_scalar sum{span.base, 0};
  if (!nir_scalar_is_alu(sum) || nir_scalar_alu_op(sum) != nir_op_iadd) return span;
  for (const unsigned side : {0U, 1U}) {
    const nir_scalar term = nir_scalar_chase_alu_src(sum, side);
    nir_def* rest = nir_scalar_chase_alu_src(sum, 1 - side).def;
    if (nir_scalar_is_const(term) && rest->num_components == 1) {
      return Span{rest, nir_scalar_as_int(term), span.components, span.bit_size};
    }
  }
  return span;
}

// An innermost loop with one exit, which is a branch of its own.
class Loop {
 public:
  Loop(nir_loop* loop, const Regions& regions) : loop_(loop), regions_(regions) {}

  bool keep_accesses() {
    if (!survey()) return false;
    std::vector<nir_intrinsic_instr*> kept;
    unsigned bytes = 0;
    for (nir_instr* instruction : accesses_) {
      const std::optional<Span> span = span_of(instruction);
      if (!span || !is_store(nir_instr_as_intrinsic(instruction)) ||
          !can_keep(instruction, *span) ||
          std::ranges::any_of(kept, [&](auto* other) { return span_of(&other->instr) == span; })) {
        continue;
      }
      if ((bytes += span->size()) > most_kept_bytes) break;
      kept.push_back(nir_instr_as_intrinsic(instruction));
    }
    if (kept.empty()) return false;

    // Those before the exit run at least once. The others do if the first turn passes it.
    const bool needs_test = std::ranges::any_of(kept, [&](auto* store) { return is_late(store); });
    if (needs_test && !is_known(exit_->condition.ssa, true, 0)) return false;
    nir_builder b = nir_builder_at(nir_before_cf_node(&loop_->cf_node));
    nir_def* goes_on = needs_test ? copy_before(&b, exit_->condition.ssa) : nullptr;
    if (needs_test && exits_if_true_) goes_on = nir_inot(&b, goes_on);
    for (nir_intrinsic_instr* store : kept) keep(store, is_late(store) ? goes_on : nullptr);
    return true;
  }

 private:
  // False if the loop has another shape, or orders its accesses with those of other work-items.
  bool survey() {
    if (nir_cf_node_as_block(nir_cf_node_next(&loop_->cf_node))->predecessors->entries != 1 ||
        nir_loop_first_block(loop_)->predecessors->entries != 2 ||
        nir_block_ends_in_jump(nir_loop_last_block(loop_))) {
      return false;
    }
    nir_foreach_block_in_cf_node(block, &loop_->cf_node) {
      if (nir_block_get_following_loop(block)) return false;
      if (nir_block_ends_in_jump(block)) {
        nir_cf_node* branch = block->cf_node.parent;
        if (!nir_block_ends_in_break(block) || branch->parent != &loop_->cf_node) return false;
        exit_ = nir_cf_node_as_if(branch);
        exits_if_true_ = block == nir_if_last_then_block(exit_);
      }
      nir_foreach_instr(instruction, block) {
        if (instruction->type == nir_instr_type_intrinsic &&
            nir_instr_as_intrinsic(instruction)->intrinsic == nir_intrinsic_barrier &&
            (nir_intrinsic_memory_modes(nir_instr_as_intrinsic(instruction)) &
             nir_var_mem_global)) {
          return false;
        }
        if (regions_.reached_by(instruction) != 0) accesses_.push_back(instruction);
      }
    }
    return exit_ != nullptr;
  }

  bool contains(const nir_instr* instruction) const {
    const nir_cf_node* node = &instruction->block->cf_node;
    while (node && node != &loop_->cf_node) node = node->parent;
    return node != nullptr;
  }

  bool is_late(const nir_intrinsic_instr* access) const {
    for (nir_cf_node* node = &exit_->cf_node; node; node = nir_cf_node_next(node)) {
      if (node == &access->instr.block->cf_node) return true;
    }
    return false;
  }

  bool is_carried(const nir_instr* instruction) const {
    return instruction->type == nir_instr_type_phi &&
           instruction->block == nir_loop_first_block(loop_);
  }

  // Whether the value can be worked out before the loop, for all turns or just for the first.
  // NOLINTNEXTLINE(misc-no-recursion): to a fixed depth.
  bool is_known(const nir_def* value, bool first_turn, unsigned depth) const {
    nir_instr* maker = value->parent_instr;
    if (!contains(maker) || maker->type == nir_instr_type_load_const) return true;
    if (is_carried(maker)) return first_turn;
    if (depth == deepest_address) return false;
    if (maker->type == nir_instr_type_intrinsic) {
      const nir_intrinsic_instr* load = nir_instr_as_intrinsic(maker);
      return load->intrinsic == nir_intrinsic_load_ubo && nir_src_is_const(load->src[1]);
    }
    if (maker->type != nir_instr_type_alu) return false;
    const nir_alu_instr* alu = nir_instr_as_alu(maker);
    return std::all_of(
        alu->src, alu->src + nir_op_infos[alu->op].num_inputs,
        [&](const nir_alu_src& source) { return is_known(source.src.ssa, first_turn, depth + 1); });
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as is_known().
  nir_def* copy_before(nir_builder* b, nir_def* value) const {
    nir_instr* maker = value->parent_instr;
    if (!contains(maker)) return value;
    if (is_carried(maker)) {
      nir_foreach_phi_src(incoming, nir_instr_as_phi(maker)) {
        if (incoming->pred != nir_loop_last_block(loop_)) return incoming->src.ssa;
      }
    }
    nir_instr* copy = nir_instr_clone(b->shader, maker);
    std::vector<nir_src*> sources;
    const auto note = [](nir_src* source, void* list) {
      static_cast<std::vector<nir_src*>*>(list)->push_back(source);
      return true;
    };
    nir_foreach_src(copy, note, &sources);
    for (nir_src* source : sources) source->ssa = copy_before(b, source->ssa);
    nir_builder_instr_insert(b, copy);
    return nir_instr_def(copy);
  }

  bool can_keep(nir_instr* store, const Span& span) const {
    if (store->block->cf_node.parent != &loop_->cf_node || !is_known(span.base, false, 0)) {
      return false;
    }
    const Regions::Set regions = regions_.reached_by(store);
    return std::ranges::all_of(accesses_, [&](nir_instr* other) {
      if (!(regions_.reached_by(other) & regions)) return true;
      const std::optional<Span> its = span_of(other);
      // If the store may never run, nor may any other access to its bytes.
      if (its == span) {
        return !is_late(nir_instr_as_intrinsic(store)) || is_late(nir_instr_as_intrinsic(other));
      }
      return its && its->misses(span);
    });
  }

  void keep(nir_intrinsic_instr* store, nir_def* condition) {
    const Span span = *span_of(&store->instr);
    const unsigned alignment = nir_intrinsic_align(store);
    nir_builder b = nir_builder_at(nir_before_cf_node(&loop_->cf_node));
    nir_def* address = copy_before(&b, store->src[1].ssa);
    nir_def* holder = nir_decl_reg(&b, span.components, span.bit_size, 0);
    const auto when_reached = [&](const auto& build) {
      if (condition) nir_push_if(&b, condition);
      build();
      if (condition) nir_pop_if(&b, nullptr);
    };
    when_reached([&] {
      nir_store_reg(&b, nir_load_global(&b, address, alignment, span.components, span.bit_size),
                    holder);
    });
    std::erase_if(accesses_, [&](nir_instr* instruction) {
      if (span_of(instruction) != span) return false;
      nir_intrinsic_instr* access = nir_instr_as_intrinsic(instruction);
      b.cursor = nir_before_instr(instruction);
      if (is_store(access)) {
        nir_store_reg(&b, access->src[0].ssa, holder);
      } else {
        nir_def_rewrite_uses(&access->def, nir_load_reg(&b, holder));
      }
      nir_instr_remove(instruction);
      return true;
    });
    b.cursor = nir_after_cf_node_and_phis(&loop_->cf_node);
    when_reached(
        [&] { nir_store_global(&b, address, alignment, nir_load_reg(&b, holder), 0xffff); });
  }

  nir_loop* loop_;
  const Regions& regions_;
  nir_if* exit_ = nullptr;
  bool exits_if_true_ = false;
  std::vector<nir_instr*> accesses_;
};

}  // namespace

bool keep_accesses_out_of_loops(nir_shader* shader, const Regions& regions) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  std::vector<nir_loop*> loops;
  nir_foreach_block(block, function) {
    if (nir_loop* loop = nir_block_get_following_loop(block)) loops.push_back(loop);
  }
  bool progress = false;
  for (nir_loop* loop : loops) progress |= Loop(loop, regions).keep_accesses();
  nir_metadata_preserve(function, progress ? nir_metadata_none : nir_metadata_all);
  if (progress) nir_lower_reg_intrinsics_to_ssa_impl(function);
  return progress;
}

}  // namespace trefoil::device::vulkan
