#include <algorithm>
#include <utility>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

// Each access is compared with all that is known, so the oldest is forgotten past this many.
constexpr size_t most_known = 64;

// The bytes at `base` plus a constant.
struct Extent {
  const nir_variable* object = nullptr;
  unsigned spaces = 0;
  nir_scalar base{};  // With no value if the offset is all constant.
  uint64_t offset = 0;
  unsigned size = 0;

  // How far after this one's start the other's is, if that is known.
  std::optional<int64_t> distance_to(const Extent& other) const {
    if (object != other.object || !nir_scalar_equal(base, other.base)) return std::nullopt;
    return util_sign_extend((other.offset - offset) & u_uintN_max(bit_size()), bit_size());
  }

  bool covers(const Extent& other) const {
    const std::optional<int64_t> distance = distance_to(other);
    return distance && spaces == other.spaces && *distance >= 0 &&
           *distance <= int64_t{size} - other.size;
  }

  unsigned bit_size() const { return object != nullptr ? 32 : 64; }
};

Extent extent_of(const MemoryAccess& access) {
  const ObjectPlace place = access.place();
  Extent extent{place.object, place.spaces, nir_get_scalar(place.offset, 0), 0, access.size()};
  while (nir_scalar_is_alu(extent.base) && nir_scalar_alu_op(extent.base) == nir_op_iadd) {
    nir_scalar first = nir_scalar_chase_alu_src(extent.base, 0);
    nir_scalar second = nir_scalar_chase_alu_src(extent.base, 1);
    if (nir_scalar_is_const(first)) std::swap(first, second);
    if (!nir_scalar_is_const(second)) break;
    extent.offset += nir_scalar_as_uint(second);
    extent.base = first;
  }
  if (nir_scalar_is_const(extent.base)) {
    extent.offset += nir_scalar_as_uint(std::exchange(extent.base, {}));
  }
  return extent;
}

// What some bytes hold.
struct Known {
  Extent extent;
  MemoryAccess access;

  bool operator==(const Known& other) const {
    return access.instruction() == other.access.instruction();
  }
};
using Memory = std::vector<Known>;

enum class Effect { none, reads, writes };

// On memory, of an instruction that is no access.
Effect effect_of(nir_instr* instruction) {
  if (instruction->type == nir_instr_type_call) return Effect::writes;
  if (instruction->type == nir_instr_type_tex) return Effect::reads;
  if (instruction->type != nir_instr_type_intrinsic) return Effect::none;
  nir_intrinsic_instr* intrinsic = nir_instr_as_intrinsic(instruction);
  if ((nir_intrinsic_infos[intrinsic->intrinsic].flags & NIR_INTRINSIC_CAN_ELIMINATE) == 0) {
    return Effect::writes;
  }
  return nir_intrinsic_can_reorder(intrinsic) ? Effect::none : Effect::reads;
}

class StoreForwarder {
 public:
  StoreForwarder(nir_function_impl* code, bool keeps_idle_stores)
      : builder_(nir_builder_create(code)),
        escaping_(escaping_objects(code)),
        keeps_idle_stores_(keeps_idle_stores) {}

  bool rewrite() {
    Memory memory;
    follow(&builder_.impl->body, memory);
    return progress_;
  }

 private:
  // Pointers from other functions may reach any variable that is not this one's own.
  bool is_hidden(const Extent& extent) const {
    return extent.object != nullptr && !escaping_.contains(extent.object) &&
           (extent.spaces == nir_var_function_temp ||
            exec_list_is_singular(&builder_.shader->functions));
  }

  bool may_overlap(const Extent& first, const Extent& second) const {
    if ((first.spaces & second.spaces) == 0) return false;
    if (const std::optional<int64_t> distance = first.distance_to(second)) {
      return *distance < int64_t{first.size} && *distance > -int64_t{second.size};
    }
    return first.object == second.object || (!is_hidden(first) && !is_hidden(second));
  }

  void forget(Memory& memory, const Extent& extent) const {
    std::erase_if(memory, [&](const Known& known) { return may_overlap(known.extent, extent); });
  }

  void forget_shared(Memory& memory) const {
    std::erase_if(memory, [this](const Known& known) {
      return known.extent.spaces != nir_var_function_temp || !is_hidden(known.extent);
    });
  }

  // Programs order their accesses by atomic and volatile ones, with fences or without.
  void forget_changes(Memory& memory, nir_instr* instruction) const {
    const auto access = MemoryAccess::of(instruction);
    if (access ? !access->is_plain() : effect_of(instruction) == Effect::writes) {
      forget_shared(memory);
    }
    if (access && !access->is_load()) forget(memory, extent_of(*access));
  }

  static void remember(Memory& memory, const Known& known) {
    if (memory.size() == most_known) memory.erase(memory.begin());
    memory.push_back(known);
  }

  bool replace(const Known& load, const Memory& memory) {
    nir_def* wanted = load.access.value();
    const auto found = std::ranges::find_if(
        memory, [&](const Known& known) { return known.extent.covers(load.extent); });
    if (found == memory.end()) return false;
    nir_def* whole = found->access.value();
    builder_.cursor = nir_before_instr(wanted->parent_instr);
    const int64_t distance = found->extent.distance_to(load.extent).value_or(0);
    nir_def_replace(wanted, extract_bytes(&builder_, {&whole, 1}, distance, wanted->num_components,
                                          wanted->bit_size));
    progress_ = true;
    return true;
  }

  void remove_overwritten(Memory& unread, const Extent& written) {
    std::erase_if(unread, [&](const Known& store) {
      if (!written.covers(store.extent)) return false;
      nir_instr_remove(&store.access.instruction()->instr);
      progress_ = true;
      return true;
    });
  }

  bool remove_if_idle(nir_instr* instruction, const Memory& memory) {
    const auto store = MemoryAccess::of(instruction);
    if (keeps_idle_stores_ || !store || !store->is_store() || !store->is_plain()) return false;
    const Extent extent = extent_of(*store);
    const auto is_there = [&](const Known& known) {
      return known.access.value() == store->value() && known.extent.covers(extent);
    };
    if (std::ranges::none_of(memory, is_there)) return false;
    nir_instr_remove(instruction);
    progress_ = true;
    return true;
  }

  void follow(nir_block* block, Memory& memory) {
    Memory unread;
    nir_foreach_instr_safe(instruction, block) {
      if (remove_if_idle(instruction, memory)) continue;
      forget_changes(memory, instruction);
      const auto access = MemoryAccess::of(instruction);
      if (!access || !access->is_plain()) {
        if (access || effect_of(instruction) != Effect::none) unread.clear();
        continue;
      }
      if ((access->flags() & ACCESS_CAN_REORDER) != 0) continue;
      const Known known{extent_of(*access), *access};
      if (access->is_store()) {
        remove_overwritten(unread, known.extent);
        remember(unread, known);
      } else if (replace(known, memory)) {
        continue;
      } else {
        forget(unread, known.extent);
      }
      remember(memory, known);
    }
  }

  void follow(nir_if* branch, Memory& memory) {
    Memory otherwise = memory;
    follow(&branch->then_list, memory);
    follow(&branch->else_list, otherwise);
    if (nir_block_ends_in_jump(nir_if_last_then_block(branch))) {
      memory = std::move(otherwise);
    } else if (!nir_block_ends_in_jump(nir_if_last_else_block(branch))) {
      std::erase_if(memory,
                    [&](const Known& known) { return std::ranges::count(otherwise, known) == 0; });
    }
  }

  void follow(nir_loop* loop, Memory& memory) {
    nir_foreach_block_in_cf_node(block, &loop->cf_node) {
      if (memory.empty()) break;
      nir_foreach_instr(instruction, block) forget_changes(memory, instruction);
    }
    Memory within = memory;
    follow(&loop->body, within);
  }

  void follow(exec_list* list, Memory& memory) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      switch (node->type) {
        case nir_cf_node_block: follow(nir_cf_node_as_block(node), memory); break;
        case nir_cf_node_if: follow(nir_cf_node_as_if(node), memory); break;
        default: follow(nir_cf_node_as_loop(node), memory);
      }
    }
  }

  nir_builder builder_;
  std::unordered_set<const nir_variable*> escaping_;
  bool keeps_idle_stores_;
  bool progress_ = false;
};

}  // namespace

bool forward_stores(nir_shader* shader, bool keeps_idle_stores) {
  return rewrite_functions(shader, nir_metadata_control_flow, [=](nir_function_impl* code) {
    return StoreForwarder(code, keeps_idle_stores).rewrite();
  });
}

}  // namespace trefoil::lower
