// An object is cut at both ends of each access. Each slice becomes a register, and an access takes
// its bytes from the slices that it covers, whatever type they were stored as.

#include <algorithm>
#include <bit>
#include <map>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

constexpr uint64_t largest_offset = INT32_MAX;
constexpr unsigned deepest_offset = 8;

struct ByteSpan {
  uint64_t least = 0;
  uint64_t most = UINT64_MAX;
};

// Of an unsigned value. Only what cannot wrap is followed.
ByteSpan range_of(nir_scalar value, unsigned depth = 0) {
  if (nir_scalar_is_const(value)) return {nir_scalar_as_uint(value), nir_scalar_as_uint(value)};
  const ByteSpan whole{0, u_uintN_max(value.def->bit_size)};
  if (!nir_scalar_is_alu(value) || depth == deepest_offset) return whole;
  const auto source = [&](unsigned index) {
    return range_of(nir_scalar_chase_alu_src(value, index), depth + 1);
  };
  const auto fitting = [&](ByteSpan range) {
    return range.most <= std::min(whole.most, largest_offset) ? range : whole;
  };
  switch (const nir_op operation = nir_scalar_alu_op(value)) {
    case nir_op_mov:
    case nir_op_u2u32:
    case nir_op_u2u64: return fitting(source(0));
    case nir_op_b2i32:
    case nir_op_b2i64: return {0, 1};
    case nir_op_extract_u8: return {0, UINT8_MAX};
    case nir_op_iand:
    case nir_op_umin: return {0, std::min(source(0).most, source(1).most)};
    case nir_op_umod: return source(1).least == 0 ? whole : ByteSpan{0, source(1).most - 1};
    case nir_op_iadd:
    case nir_op_imul:
    case nir_op_ishl:
    case nir_op_ushr: {
      const ByteSpan first = source(0);
      const ByteSpan second = source(1);
      const bool is_shift = operation == nir_op_ishl || operation == nir_op_ushr;
      if (is_shift && second.most >= std::min<unsigned>(value.def->bit_size, 32)) return whole;
      if (operation == nir_op_ushr) return {0, first.most >> second.least};
      if (std::max(first.most, second.most) > largest_offset) return whole;
      if (is_shift) return fitting({first.least << second.least, first.most << second.most});
      return operation == nir_op_iadd
                 ? fitting({first.least + second.least, first.most + second.most})
                 : fitting({first.least * second.least, first.most * second.most});
    }
    default: return whole;
  }
}

// The bytes that an access may touch.
struct ObjectUse {
  MemoryAccess access;
  int64_t begin = 0;
  int64_t end = 0;
  bool is_fixed = false;
};

ObjectUse use_of(const MemoryAccess& access) {
  if (const auto offset = access.constant_offset()) {
    return {access, *offset, *offset + access.size(), !access.is_atomic()};
  }
  const auto [least, most] = range_of(nir_get_scalar(access.place().offset, 0));
  if (most > largest_offset) return {access, INT64_MIN, INT64_MAX};
  return {access, static_cast<int64_t>(least), static_cast<int64_t>(most + access.size())};
}

struct Cell {
  unsigned bit_size = 0;
  unsigned components = 0;
  nir_def* place = nullptr;
};

// Accesses that overlap one another, and no others.
class Cluster {
 public:
  Cluster(nir_builder* b, std::span<const ObjectUse> uses) : b_(b), uses_(uses) {}

  void promote() {
    cut();
    for (const ObjectUse& use : uses_) {
      b_->cursor = nir_before_instr(&use.access.instruction()->instr);
      if (use.access.is_store()) {
        store(use);
      } else {
        nir_def_rewrite_uses(use.access.value(), load(use));
      }
      nir_instr_remove(&use.access.instruction()->instr);
    }
  }

 private:
  // A slice has the narrowest elements of those that are accessed in it.
  void cut() {
    std::map<int64_t, unsigned> cuts;
    for (const ObjectUse& use : uses_) cuts.insert({{use.begin, 0}, {use.end, 0}});
    bool is_mixed = false;
    for (const ObjectUse& use : uses_) {
      const unsigned bit_size = use.access.value()->bit_size;
      const unsigned bytes = bit_size / 8;
      is_mixed |= bit_size != uses_[0].access.value()->bit_size;
      for (auto cut = cuts.find(use.begin); cut->first < use.end; ++cut) {
        cut->second = cut->second == 0 ? bytes : std::min(cut->second, bytes);
      }
    }
    for (auto cut = cuts.begin(); std::next(cut) != cuts.end(); ++cut) {
      const int64_t end = std::next(cut)->first;
      for (int64_t begin = cut->first; begin < end;) {
        const auto left = static_cast<unsigned>(end - begin);
        const unsigned bytes = std::min(cut->second, std::bit_floor(left));
        unsigned count = std::min<unsigned>(left / bytes, NIR_MAX_VEC_COMPONENTS);
        if (count > 4) count = std::bit_floor(count);
        add_slice(begin, bytes * 8, count, is_mixed);
        begin += int64_t{bytes} * count;
      }
    }
  }

  // Compilers may take a whole word for undefined if some of the bytes that make it up are.
  void add_slice(int64_t begin, unsigned bit_size, unsigned components, bool starts_as_zero) {
    nir_def* place = nir_decl_reg(b_, components, bit_size, 0);
    slices_[begin] = {bit_size, components, place};
    if (!starts_as_zero) return;
    b_->cursor = nir_after_instr(place->parent_instr);
    nir_store_reg(b_, nir_imm_zero(b_, components, bit_size), place);
  }

  void store(const ObjectUse& use) {
    nir_def* value = use.access.value();
    for (auto entry = slices_.find(use.begin); entry != slices_.end() && entry->first < use.end;
         ++entry) {
      const auto& [begin, slice] = *entry;
      nir_store_reg(
          b_, extract_bytes(b_, {&value, 1}, begin - use.begin, slice.components, slice.bit_size),
          slice.place);
    }
  }

  nir_def* load(const ObjectUse& use) {
    std::vector<nir_def*> parts;
    for (auto entry = slices_.find(use.begin); entry != slices_.end() && entry->first < use.end;
         ++entry) {
      parts.push_back(nir_load_reg(b_, entry->second.place));
    }
    const nir_def* wanted = use.access.value();
    return extract_bytes(b_, parts, 0, wanted->num_components, wanted->bit_size);
  }

  nir_builder* b_;
  std::span<const ObjectUse> uses_;
  std::map<int64_t, Cell> slices_;  // By their first byte.
};

bool promote_object(nir_builder* b, std::vector<ObjectUse>& uses) {
  bool progress = false;
  std::ranges::stable_sort(uses, {}, &ObjectUse::begin);
  for (auto first = uses.begin(), last = first; first != uses.end(); first = last) {
    for (int64_t end = first->end; last != uses.end() && last->begin < end; ++last) {
      end = std::max(end, last->end);
    }
    const std::span<const ObjectUse> cluster(first, last);
    if (std::ranges::all_of(cluster, [](const ObjectUse& use) { return use.access.is_store(); })) {
      for (const ObjectUse& use : cluster) nir_instr_remove(&use.access.instruction()->instr);
      progress = true;
    } else if (std::ranges::all_of(cluster, &ObjectUse::is_fixed)) {
      Cluster(b, cluster).promote();
      progress = true;
    }
  }
  return progress;
}

bool promote(nir_function_impl* function) {
  if (exec_list_is_empty(&function->locals)) return false;
  const std::unordered_set<const nir_variable*> escaping = escaping_objects(function);
  std::vector<std::vector<ObjectUse>> objects(nir_function_impl_index_vars(function));
  for (const MemoryAccess& access : accesses_of(function)) {
    const ObjectPlace place = access.place();
    if (place.object != nullptr && place.spaces == nir_var_function_temp &&
        !escaping.contains(place.object)) {
      objects[place.object->index].push_back(use_of(access));
    }
  }
  nir_builder b = nir_builder_create(function);
  bool progress = false;
  for (std::vector<ObjectUse>& uses : objects) progress |= promote_object(&b, uses);
  if (progress) nir_lower_reg_intrinsics_to_ssa_impl(function);
  return progress;
}

}  // namespace

bool promote_private_memory(nir_shader* shader) {
  return rewrite_functions(shader, nir_metadata_control_flow, promote);
}

}  // namespace trefoil::lower
