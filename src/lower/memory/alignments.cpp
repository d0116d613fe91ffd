// A program's word on an alignment is only as good as its casts, but an offset's low bits can be
// worked out.

#include <algorithm>
#include <bit>
#include <utility>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

constexpr uint32_t largest_multiple = 128;

Alignment reduced(uint64_t multiple, uint64_t offset) {
  return Alignment{static_cast<uint32_t>(std::min<uint64_t>(multiple, largest_multiple))}.plus(
      offset);
}

Alignment sum(Alignment first, Alignment second) {
  return reduced(std::min(first.multiple, second.multiple), first.offset + second.offset);
}

Alignment negate(Alignment value) { return reduced(value.multiple, 0 - value.offset); }

Alignment product(Alignment first, Alignment second) {
  return reduced(std::min(first.multiple * second.bytes(), second.multiple * first.bytes()),
                 uint64_t{first.offset} * second.offset);
}

Alignment either(Alignment first, Alignment second) {
  const uint32_t bits = first.multiple | second.multiple | (first.offset ^ second.offset);
  return reduced(1U << std::countr_zero(bits), first.offset);
}

// The low bits of each scalar. A phi starts as what comes into its loop, and loses bits from there.
class LowBits {
 public:
  explicit LowBits(nir_function_impl* function) {
    nir_index_ssa_defs(function);
    known_.resize(function->ssa_alloc);
    for (bool changed = true; std::exchange(changed, false);) {
      nir_foreach_block(block, function) {
        nir_foreach_instr(instruction, block) changed |= update(instruction);
      }
    }
  }

  Alignment of(nir_scalar value) const {
    if (nir_scalar_is_const(value)) return reduced(largest_multiple, nir_scalar_as_uint(value));
    if (nir_scalar_is_undef(value)) return {largest_multiple};
    return known_[value.def->index].value_or(Alignment{});
  }

 private:
  Alignment evaluate(nir_scalar value) const {
    const auto source = [&](unsigned index) { return of(nir_scalar_chase_alu_src(value, index)); };
    switch (nir_scalar_alu_op(value)) {
      case nir_op_mov:
      case nir_op_i2i32:
      case nir_op_i2i64:
      case nir_op_u2u32:
      case nir_op_u2u64:
      case nir_op_unpack_64_2x32_split_x: return source(0);
      case nir_op_ineg: return negate(source(0));
      case nir_op_iadd: return sum(source(0), source(1));
      case nir_op_isub: return sum(source(0), negate(source(1)));
      case nir_op_imul:
      case nir_op_imul24:
      case nir_op_umul24:
      case nir_op_imul_32x16:
      case nir_op_umul_32x16:
      case nir_op_imul_2x32_64:
      case nir_op_umul_2x32_64: return product(source(0), source(1));
      case nir_op_ishl: {
        const nir_scalar count = nir_scalar_chase_alu_src(value, 1);
        if (!nir_scalar_is_const(count)) return {source(0).bytes()};
        const uint64_t factor = uint64_t{1} << nir_scalar_as_uint(count) % value.def->bit_size;
        return product(source(0), reduced(largest_multiple, factor));
      }
      case nir_op_iand: return {std::max(source(0).bytes(), source(1).bytes())};
      case nir_op_ior:
      case nir_op_ixor: return {std::min(source(0).bytes(), source(1).bytes())};
      case nir_op_bcsel: return either(source(1), source(2));
      default: return {};
    }
  }

  bool update(nir_instr* instruction) {
    nir_def* value = nir_instr_def(instruction);
    if (value == nullptr || value->num_components != 1) return false;
    std::optional<Alignment> found = known_[value->index];
    if (instruction->type == nir_instr_type_phi) {
      nir_foreach_phi_src(incoming, nir_instr_as_phi(instruction)) {
        nir_def* source = incoming->src.ssa;
        if (source->index >= value->index && !known_[source->index]) continue;
        const Alignment next = of(nir_get_scalar(source, 0));
        found = found ? either(*found, next) : next;
      }
    } else if (instruction->type == nir_instr_type_alu) {
      found = evaluate(nir_get_scalar(value, 0));
    } else {
      found = of(nir_get_scalar(value, 0));
    }
    return std::exchange(known_[value->index], found) != found;
  }

  std::vector<std::optional<Alignment>> known_;  // By index.
};

// Private memory may be interleaved in words, so there a false claim would give wrong values and
// none is believed. Elsewhere one is, as long as it can be true.
Alignment settle(const ObjectPlace& place, Alignment proven) {
  const Alignment claimed = place.alignment;
  const bool can_be_true = reduced(proven.multiple, claimed.offset) == proven;
  const bool is_believed =
      place.spaces != nir_var_function_temp && claimed.multiple > proven.multiple && can_be_true;
  return is_believed ? claimed : proven;
}

}  // namespace

bool settle_alignments(nir_shader* shader) {
  return rewrite_functions(shader, nir_metadata_all, [](nir_function_impl* function) {
    const LowBits low_bits(function);
    bool progress = false;
    for (const MemoryAccess& access : accesses_of(function)) {
      const ObjectPlace place = access.place();
      if (place.object == nullptr) continue;
      const Alignment start = place.spaces == nir_var_uniform
                                  ? reduced(argument_alignment, place.object->data.driver_location)
                                  : Alignment{alignment_of(place.object)};
      const Alignment settled =
          settle(place, sum(start, low_bits.of(nir_get_scalar(place.offset, 0))));
      access.set_alignment(settled);
      progress |= settled != place.alignment;
    }
    return progress;
  });
}

}  // namespace trefoil::lower
