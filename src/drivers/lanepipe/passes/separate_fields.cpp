// Lanes that each read a field of their own record in local memory need a transposition, or go one
// by one. Only the kernel sees that memory, so it can as well hold an array for each field.
//
// Until a plan is made, the accesses to such an object have its end as their base, and its variable
// stays in the shader.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "drivers/lanepipe/analysis/ranges.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/target.h"
#include "nir/access.h"
#include "nir/place_objects.h"
#include "nir/positions.h"

namespace trefoil::lanepipe {
namespace {

constexpr int64_t most_fields = 32;

int end_of(const nir_variable* object) {
  return int(object->data.driver_location + size_of(object));
}

// An offset as a constant plus multiples of values, modulo 2^32.
struct Multiples {
  std::vector<std::pair<nir_scalar, int64_t>> terms;
  int64_t constant = 0;

  explicit Multiples(nir_scalar offset) { add(offset); }

  int64_t common_factor() const {
    int64_t common = 0;
    for (const auto& [value, factor] : terms) common = std::gcd(common, factor);
    return common;
  }

  // If the sum wrapped, its remainder by a record's size would not be that of the constant.
  bool cannot_wrap(const Ranges& ranges) const {
    double reach = std::abs(double(constant));
    for (const auto& [value, factor] : terms) {
      reach += std::abs(double(factor)) *
               std::max(-double(ranges[value].low), double(ranges[value].high));
    }
    return reach < 1 << 30;
  }

 private:
  static constexpr unsigned deepest = 6;

  void add(nir_scalar value, unsigned depth = 0) {
    const nir_op operation = operation_of(value);
    const bool scales = (operation == nir_op_imul || operation == nir_op_ishl) &&
                        nir_scalar_is_const(operand(value, 1));
    if (nir_scalar_is_const(value)) {
      constant += nir_scalar_as_int(value);
    } else if (operation == nir_op_iadd && depth < deepest) {
      add(operand(value, 0), depth + 1);
      add(operand(value, 1), depth + 1);
    } else if (scales) {
      const int64_t by = nir_scalar_as_int(operand(value, 1));
      terms.emplace_back(operand(value, 0),
                         operation == nir_op_imul ? by : int64_t{1} << (by & 31));
    } else {
      terms.emplace_back(value, 1);
    }
  }
};

// Whether all are of whole, aligned words of one size, and some step over several at a time.
bool may_hold_records(const std::vector<MemoryAccess>& accesses) {
  const unsigned bits = accesses.front().value()->bit_size;
  const auto is_of_words = [&](const MemoryAccess& access) {
    return access.value()->bit_size == bits && access.place().alignment.bytes() * 8 >= bits &&
           (!access.is_store() || nir_intrinsic_write_mask(access.instruction()) ==
                                      nir_component_mask(access.value()->num_components));
  };
  const auto steps = [&](const MemoryAccess& access) {
    return Multiples(nir_scalar_resolved(access.place().offset, 0)).common_factor() * 8 > bits;
  };
  return bits >= 32 && std::ranges::all_of(accesses, is_of_words) &&
         std::ranges::any_of(accesses, steps);
}

void flatten_from_end(const MemoryAccess& access) {
  nir_instr* old = &access.instruction()->instr;
  nir_builder b = nir_builder_at(nir_before_instr(old));
  const ObjectPlace place = access.place();
  nir_def* value =
      build_flat_access(&b, access, nir_var_mem_shared,
                        nir_iadd_imm(&b, place.offset, -int64_t{size_of(place.object)}));
  nir_intrinsic_set_base(nir_instr_as_intrinsic(nir_instr_prev(old)), end_of(place.object));
  if (value) nir_def_rewrite_uses(access.value(), value);
  nir_instr_remove(old);
}

class RecordArray {
 public:
  RecordArray(nir_function_impl* function, const nir_variable* object)
      : start_(int(object->data.driver_location)), size_(size_of(object)) {
    for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
      const auto access = access_of(instruction);
      if (access && access->space == Space::shared && access->base == end_of(object)) {
        accesses_.push_back(nir_instr_as_intrinsic(instruction));
      }
    });
  }

  // The most frequent access says how large a record is. Returns whether lanes go by such steps.
  bool find_records(const Shapes& shapes) {
    double most = 0;
    for (const nir_intrinsic_instr* intrinsic : accesses_) {
      const AccessInfo access = *access_of(intrinsic);
      const bool by_lanes = shapes.variant().scalar || shapes[access.address].has(by_lane);
      const int64_t step = by_lanes ? Multiples(access.address).common_factor() : 0;
      const double own = weight(intrinsic->instr.block);
      if (own > most || (own == most && step > record_)) record_ = step;
      most = std::max(most, own);
      word_ = access.bit_size / 8;
    }
    return record_ > word_ && record_ % word_ == 0 && record_ <= most_fields * word_ &&
           size_ % record_ == 0 && size_ > record_;
  }

  void find_fields(const Ranges& ranges) {
    for (nir_intrinsic_instr* intrinsic : accesses_) {
      const Multiples offset(access_of(intrinsic)->address);
      exact_.push_back(offset.common_factor() % record_ == 0 && offset.cannot_wrap(ranges));
    }
  }

  void separate() {
    for (size_t index = 0; index < accesses_.size(); ++index)
      split(accesses_[index], exact_[index]);
  }

 private:
  nir_def* place_of(nir_builder* b, nir_scalar address, unsigned component, bool exact) const {
    const int64_t records = size_ / record_;
    const int64_t shift = size_ + component * word_;
    if (!exact) {
      // Kernels read a little before their arrays, and a quotient of that would lead far away.
      nir_def* offset =
          nir_umin_imm(b, nir_iadd_imm(b, value_of(b, address), shift), size_ - word_);
      return nir_iadd_imm(b,
                          nir_iadd(b, nir_imul_imm(b, nir_udiv_imm(b, offset, record_), word_),
                                   nir_imul_imm(b, nir_umod_imm(b, offset, record_), records)),
                          start_);
    }
    const Multiples offset(address);
    nir_def* record = nir_imm_int(b, 0);
    for (const auto& [value, factor] : offset.terms) {
      record = nir_iadd(b, record, nir_imul_imm(b, value_of(b, value), factor / record_));
    }
    const int64_t constant = offset.constant + shift;
    const int64_t field = (constant % record_ + record_) % record_;
    return nir_iadd_imm(b, nir_imul_imm(b, record, word_),
                        start_ + field * records + (constant - field) / record_ * word_);
  }

  void split(nir_intrinsic_instr* whole, bool exact) const {
    const AccessInfo access = *access_of(whole);
    nir_builder builder = nir_builder_at(nir_before_instr(&whole->instr));
    nir_builder* b = &builder;
    if (access.kind == AccessInfo::Kind::atomic) {
      nir_src_rewrite(nir_get_io_offset_src(whole), place_of(b, access.address, 0, exact));
      nir_intrinsic_set_base(whole, 0);
      return;
    }
    const auto alignment = uint32_t(word_);
    llvm::SmallVector<nir_def*, 4> words;
    for (unsigned component = 0; component < access.components; ++component) {
      nir_def* place = place_of(b, access.address, component, exact);
      if (access.kind == AccessInfo::Kind::load) {
        words.push_back(
            _nir_build_load_shared(b, 1, access.bit_size, place, {.align_mul = alignment}));
      } else {
        _nir_build_store_shared(b, nir_channel(b, whole->src[0].ssa, component), place,
                                {.write_mask = 1, .align_mul = alignment});
      }
    }
    if (!words.empty()) nir_def_rewrite_uses(&whole->def, nir_vec(b, words.data(), words.size()));
    nir_instr_remove(&whole->instr);
  }

  int start_;
  int64_t size_;
  int64_t record_ = 0;
  int64_t word_ = 0;
  std::vector<nir_intrinsic_instr*> accesses_;
  std::vector<bool> exact_;  // Whether the access's field is known.
};

}  // namespace

bool flatten_marking_records(nir_shader* shader) {
  std::map<const nir_variable*, std::vector<MemoryAccess>> uses;
  std::set<const nir_variable*> unfit;
  nir_foreach_function_impl(function, shader) {
    for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
      if (const nir_deref_instr* object = addressed_by(instruction)) unfit.insert(object->var);
      const auto access = MemoryAccess::of(instruction);
      if (!access) return;
      uses[access->place().object].push_back(*access);
      if (!function->function->is_entrypoint) unfit.insert(access->place().object);
    });
  }
  std::vector<nir_variable*> kept;
  nir_foreach_variable_with_modes(object, shader, nir_var_mem_shared) {
    if (is_stepped(shader) || unfit.contains(object) || !uses.contains(object) ||
        !may_hold_records(uses[object])) {
      continue;
    }
    for (const MemoryAccess& access : uses[object]) flatten_from_end(access);
    kept.push_back(nir_variable_clone(object, shader));
  }
  const bool progress = flatten_objects(shader);
  for (nir_variable* object : kept) nir_shader_add_variable(shader, object);
  return progress || !kept.empty();
}

bool separate_fields(nir_shader* shader, const Variant& variant) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  std::vector<RecordArray> arrays;
  nir_foreach_variable_with_modes(object, shader, nir_var_mem_shared) {
    arrays.emplace_back(function, object);
  }
  if (arrays.empty()) return false;
  index_function(function);
  const Shapes shapes(function, variant, {.lanes = host_target().lanes()});
  std::erase_if(arrays, [&](RecordArray& array) { return !array.find_records(shapes); });
  if (arrays.empty()) return false;
  const Ranges ranges(function, variant);
  for (RecordArray& array : arrays) array.find_fields(ranges);
  for (RecordArray& array : arrays) array.separate();
  nir_metadata_preserve(function, nir_metadata_control_flow);
  return true;
}

bool forget_records(nir_shader* shader) {
  const auto fold_base = [](nir_builder* b, nir_intrinsic_instr* intrinsic, void*) {
    const auto access = access_of(intrinsic);
    if (!access || access->space != Space::shared || access->base == 0) return false;
    b->cursor = nir_before_instr(&intrinsic->instr);
    const auto [variable, constant] = displaced(*access);
    nir_src_rewrite(nir_get_io_offset_src(intrinsic),
                    nir_iadd_imm(b, value_of(b, variable), constant));
    nir_intrinsic_set_base(intrinsic, 0);
    return true;
  };
  return nir_shader_intrinsics_pass(shader, fold_base, nir_metadata_control_flow, nullptr);
}

}  // namespace trefoil::lanepipe
