// The lane-stride rules of arithmetic.

#include "drivers/lanepipe/analysis/shape.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

struct Outcome {
  int64_t stride = 0;
  Check check = Check::none;
  unsigned alignment = 0;
  bool widens = false;  // The check matters only above bit 31.
};

using Result = std::optional<Outcome>;

bool only_compared(const nir_alu_instr* alu) {
  nir_foreach_use(use, &alu->def) {
    const nir_instr* user = nir_src_parent_instr(use);
    if (user->type != nir_instr_type_alu || nir_instr_as_alu(user)->def.bit_size != 1) return false;
  }
  return true;
}

// The rules for one instruction whose operands are all regular, and at least one has a stride.
class Rules {
 public:
  Rules(const nir_alu_instr* alu, std::span<const Shape> operands, const Gang& gang)
      : alu_(alu),
        operands_(operands),
        gang_(gang),
        line_(std::ranges::find_if(operands, &Shape::stride) - operands.begin()) {}

  Result apply() const {
    switch (alu_->op) {
      case nir_op_iadd: return Outcome{int64_t(stride(0) + stride(1))};
      case nir_op_isub: return Outcome{int64_t(stride(0) - stride(1))};
      case nir_op_ineg:
      case nir_op_inot: return Outcome{int64_t(-stride(0))};
      case nir_op_imul:
      case nir_op_amul:
      case nir_op_ishl: return scale();
      case nir_op_bcsel: return select();
      case nir_op_ieq:
      case nir_op_ine:
        if (stride(0) == stride(1)) return Outcome{};
        return fits() ? Result({0, Check::never_equal}) : std::nullopt;
      case nir_op_ilt:
      case nir_op_ige:
      case nir_op_ult:
      case nir_op_uge: return fits() ? Result({0, Check::same_result}) : std::nullopt;
      default: break;
    }
    if (nir_op_infos[alu_->op].is_conversion) return convert();
    if (line_ > 1 || !fits() || (operands_.size() > 1 && stride(1 - line_) != 0))
      return std::nullopt;
    switch (alu_->op) {
      case nir_op_imin:
      case nir_op_imax:
      case nir_op_umin:
      case nir_op_umax:
      case nir_op_iabs: return Outcome{line().stride, Check::within_bound};
      case nir_op_iand:
      case nir_op_ior:
      case nir_op_ixor: return mask();
      case nir_op_ushr:
      case nir_op_ishr:
      case nir_op_udiv:
      case nir_op_idiv: return line_ == 0 ? divide() : std::nullopt;
      case nir_op_umod:
      case nir_op_irem:
      case nir_op_imod:
        if (line_ != 0 || constant(1).value_or(span()) < span()) return std::nullopt;
        return Outcome{line().stride, Check::same_distance};
      default: return std::nullopt;
    }
  }

 private:
  const Shape& line() const { return operands_[line_]; }
  uint64_t stride(unsigned index) const { return operands_[index].stride; }
  unsigned bits() const { return operand(alu_, line_).def->bit_size; }
  uint64_t span() const { return uint64_t(std::abs(line().stride)) * gang_.width(); }

  std::optional<uint64_t> constant(unsigned index) const {
    const nir_scalar value = operand(alu_, index);
    return nir_scalar_is_const(value) ? std::optional(nir_scalar_as_uint(value)) : std::nullopt;
  }

  // No line is so long that it could wrap and still end above its start.
  bool fits() const {
    const auto longest = int64_t((uint64_t{1} << (std::min(bits(), 32U) - 1)) / gang_.width());
    return std::ranges::all_of(operands_, [&](const Shape& shape) {
      return -longest <= shape.stride && shape.stride <= longest;
    });
  }

  // The line stays within one aligned block of `size`, a power of two.
  bool within_block(uint64_t size) const {
    return span() <= size && is_aligned_line(line(), gang_, bits());
  }

  Result scale() const {
    const auto factor = constant(1 - line_);
    if (!factor || (alu_->op == nir_op_ishl && line_ != 0)) return std::nullopt;
    return Outcome{int64_t(alu_->op == nir_op_ishl ? stride(0) << (*factor % bits())
                                                   : stride(line_) * *factor)};
  }

  // A value with no stride, or one that runs backwards, is most likely the rare one, as at a border
  // that is clamped or mirrored.
  Result select() const {
    if (stride(1) == stride(2)) return Outcome{operands_[1].stride};
    if (stride(2) == 0) return Outcome{operands_[1].stride, Check::first_chosen};
    if (stride(1) == 0) return Outcome{operands_[2].stride, Check::second_chosen};
    if (stride(1) != -stride(2)) return std::nullopt;
    return operands_[1].stride > 0 ? Outcome{operands_[1].stride, Check::first_chosen}
                                   : Outcome{operands_[2].stride, Check::second_chosen};
  }

  Result convert() const {
    const auto& info = nir_op_infos[alu_->op];
    if (nir_alu_type_get_base_type(info.input_types[0]) == nir_type_float ||
        gives_float(alu_->op)) {
      return std::nullopt;
    }
    const Outcome kept{line().stride, Check::none, line().alignment};
    if (alu_->def.bit_size <= bits()) return kept;
    if (!fits()) return std::nullopt;
    if (within_block(uint64_t{1} << (bits() - 1))) return kept;
    return Outcome{line().stride, is_signed(alu_->op) ? Check::signed_range : Check::unsigned_range,
                   line().alignment, bits() == 32};
  }

  Result mask() const {
    const bool conjunction = alu_->op == nir_op_iand;
    const Outcome kept{line().stride, conjunction ? Check::bits_set : Check::bits_clear};
    const Outcome dropped{0, Check::bits_clear};
    const auto other = constant(1 - line_);
    if (!other) {
      // `i & -size` and the `i & bit` of a test are guessed to drop the low bits.
      const nir_op maker = operation_of(operand(alu_, 1 - line_));
      const bool high = maker == nir_op_ineg || maker == nir_op_ishl || only_compared(alu_);
      return conjunction && high ? dropped : kept;
    }
    const uint64_t block = std::bit_ceil(span());
    const uint64_t changing = (block - 1) & -(stride(line_) & -stride(line_));
    const uint64_t common = *other & changing;
    if (common != 0 && !(conjunction && common == changing)) return std::nullopt;
    Outcome outcome = conjunction && common == 0 ? dropped : kept;
    if (within_block(block)) outcome.check = Check::none;
    outcome.widens = conjunction && bits() == 64 && uint32_t(*other) == UINT32_MAX;
    return outcome;
  }

  Result divide() const {
    auto divisor = constant(1);
    if (!divisor) return Outcome{0, Check::same_result};
    const bool shift = alu_->op == nir_op_ushr || alu_->op == nir_op_ishr;
    if (shift) divisor = uint64_t{1} << (*divisor % bits());
    if (shift && uint64_t(std::abs(line().stride)) % *divisor == 0) {
      return Outcome{line().stride / int64_t(*divisor),
                     is_signed(alu_->op) ? Check::signed_range : Check::unsigned_range};
    }
    if (*divisor < span()) return std::nullopt;
    return Outcome{0, shift && within_block(*divisor) ? Check::none : Check::same_result};
  }

  const nir_alu_instr* alu_;
  std::span<const Shape> operands_;
  Gang gang_;
  unsigned line_;
};

unsigned alignment_of_result(const nir_alu_instr* alu, std::span<const Shape> operands) {
  const unsigned first = operands[0].alignment;
  const unsigned second = operands.back().alignment;
  switch (alu->op) {
    case nir_op_iadd:
    case nir_op_isub:
    case nir_op_ior:
    case nir_op_ixor: return std::min(first, second);
    case nir_op_iand: return std::max(first, second);
    case nir_op_imul:
    case nir_op_amul: return first + second;
    case nir_op_ishl: {
      const nir_scalar shift = operand(alu, 1);
      return first +
             (nir_scalar_is_const(shift) ? nir_scalar_as_uint(shift) % alu->def.bit_size : 0);
    }
    case nir_op_ineg:
    case nir_op_u2u32:
    case nir_op_i2i32:
    case nir_op_u2u64:
    case nir_op_i2i64: return first;
    default: return 0;
  }
}

// Whether a result that is right modulo 2^32 follows from operands that are.
bool is_modular(nir_op operation) {
  return operation == nir_op_iadd || operation == nir_op_isub || operation == nir_op_ineg ||
         operation == nir_op_inot || operation == nir_op_imul || operation == nir_op_amul ||
         operation == nir_op_ishl || operation == nir_op_u2u32 || operation == nir_op_i2i32 ||
         operation == nir_op_bcsel;
}

}  // namespace

Shape irregular(Varies varies, const nir_instr* culprit) {
  if ((varies & by_lane) == 0) return {.varies = varies};
  return {.varies = varies, .regular = false, .culprit = culprit};
}

Shape join(const Shape& one, const Shape& other, const nir_instr* phi) {
  if (!one.known || !other.known) return one.known ? one : other;
  const Varies varies = one.varies | other.varies;
  if (!one.regular || !other.regular) return irregular(varies, (one.regular ? other : one).culprit);
  if (one.stride != other.stride) return irregular(varies, phi);
  return {.varies = varies,
          .guarded = one.guarded || other.guarded,
          .may_wrap = one.may_wrap || other.may_wrap,
          .alignment = std::min(one.alignment, other.alignment),
          .stride = one.stride};
}

bool is_aligned_line(const Shape& shape, const Gang& gang, unsigned bits) {
  const unsigned span_bits = std::bit_width(uint64_t(shape.stride) * gang.width() - 1);
  return shape.exact() && shape.stride > 0 && span_bits <= shape.alignment && span_bits < bits;
}

bool is_signed(nir_op operation) {
  return nir_alu_type_get_base_type(nir_op_infos[operation].input_types[0]) == nir_type_int;
}

Shape shape_of_operation(const nir_alu_instr* alu, std::span<const Shape> operands,
                         const Gang& gang) {
  Shape shape;
  for (const Shape& each : operands) {
    shape.varies |= each.varies;
    shape.guarded |= each.guarded;
    shape.may_wrap |= each.may_wrap;
  }
  if (const auto stray = std::ranges::find(operands, false, &Shape::regular);
      stray != operands.end()) {
    return irregular(shape.varies, stray->culprit);
  }
  const Result outcome = std::ranges::any_of(operands, &Shape::stride)
                             ? Rules(alu, operands, gang).apply()
                             : Outcome{};
  if (!outcome) return irregular(shape.varies, &alu->instr);

  const unsigned bits = alu->def.bit_size;
  if (shape.may_wrap && !is_modular(alu->op) && !outcome->widens) {
    shape.guarded = true;
    shape.may_wrap = false;
  }
  shape.check = outcome->check;
  shape.check_is_wrap = outcome->widens;
  if (shape.check != Check::none) (outcome->widens ? shape.may_wrap : shape.guarded) = true;
  shape.may_wrap &= bits == 64;
  shape.stride = util_sign_extend(outcome->stride & BITFIELD64_MASK(bits), bits);
  shape.alignment =
      std::min(std::max(outcome->alignment, alignment_of_result(alu, operands)), bits);
  if (shape.exact() && shape.stride == 0) shape.varies &= ~by_lane;
  return shape;
}

}  // namespace trefoil::lanepipe
