#include "drivers/lanepipe/emit/address.h"

#include "drivers/lanepipe/analysis/objects.h"

namespace trefoil::lanepipe {
namespace {

// The middle of the margin before shared memory, which every thread has.
constexpr int64_t harmless_offset = -int64_t{shared_margin} / 2;

std::optional<nir_scalar> leading_argument(nir_scalar sum, unsigned depth = 0) {
  constexpr unsigned deepest = 4;
  if (nir_scalar_is_intrinsic(sum) && nir_scalar_intrinsic_op(sum) == nir_intrinsic_load_ubo &&
      is_ambient(sum)) {
    return sum;
  }
  if (operation_of(sum) != nir_op_iadd || depth == deepest) return std::nullopt;
  const auto first = leading_argument(operand(sum, 0), depth + 1);
  return first ? first : leading_argument(operand(sum, 1), depth + 1);
}

}  // namespace

GangAddress::GangAddress(Emitter& emitter, const AccessInfo& access)
    : emitter_(emitter), b(emitter.b), space_(access.space), displacement_(access.base) {
  nir_scalar address = access.address;
  // Offsets into the small spaces are far from wrapping, so a constant can move to the instruction.
  while (space_ != Space::global && operation_of(address) == nir_op_iadd &&
         emitter.sees_operands(address)) {
    const unsigned side = nir_scalar_is_const(operand(address, 0)) ? 0 : 1;
    const nir_scalar term = operand(address, side);
    if (!nir_scalar_is_const(term) || std::abs(nir_scalar_as_int(term)) >= 1 << 24) break;
    displacement_ += nir_scalar_as_int(term);
    address = operand(address, 1 - side);
  }
  lanes_ = emitter.get(address);
  const auto longest = int64_t(small_object_slack / b.gang.width());
  wrap_is_out_of_bounds_ = shape().may_wrap && -longest <= shape().stride &&
                           shape().stride <= longest && is_in_small_object(access, emitter.variant);
  indexed_ = space_ == Space::global ? split(address) : Indexed{.index = lanes_};
  if (space_ != Space::global || b.gang.items() > 1) return;
  if (const auto argument = leading_argument(address)) {
    anchor_ = b.as_integer(emitter.get(*argument).first());
  }
}

std::optional<GangAddress::Indexed> GangAddress::split(nir_scalar address) const {
  const auto varies = [&](nir_scalar value) { return emitter_.shapes[value].has(by_lane); };
  const auto made_by = [&](nir_op operation) {
    return operation_of(address) == operation && emitter_.sees_operands(address);
  };
  if (!varies(address)) return std::nullopt;
  Indexed result;
  while (made_by(nir_op_iadd) && varies(operand(address, 0)) != varies(operand(address, 1))) {
    const unsigned side = varies(operand(address, 0)) ? 0 : 1;
    result.bases.push_back(emitter_.get(operand(address, 1 - side)));
    address = operand(address, side);
  }
  while ((made_by(nir_op_ishl) || made_by(nir_op_imul)) &&
         nir_scalar_is_const(operand(address, 1))) {
    const uint64_t constant = nir_scalar_as_uint(operand(address, 1));
    result.scale *= made_by(nir_op_ishl) ? uint64_t{1} << (constant % 64) : constant;
    address = operand(address, 0);
  }
  if (result.bases.empty() || result.scale == 0 || result.scale > UINT32_MAX) return std::nullopt;
  if (made_by(nir_op_i2i64) || made_by(nir_op_u2u64)) {
    result.is_signed = made_by(nir_op_i2i64);
    address = operand(address, 0);
  }
  result.index = emitter_.get(address);
  return result;
}

Value* GangAddress::guard() const {
  // Only an active lane has to be in bounds.
  const bool cannot_wrap = wrap_is_out_of_bounds_ && emitter_.mask.empty();
  Value* holds = b.getTrue();
  for (const Line& line : lanes_.lines) {
    holds = b.both(holds, cannot_wrap ? line.guard : b.both(line.guard, line.no_wrap));
  }
  return holds;
}

Value* GangAddress::pointer_from(Value* number) const {
  number = b.as_integer(number);
  if (space_ == Space::global)
    return b.offset(b.CreateIntToPtr(number, b.getPtrTy()), displacement_);
  return b.offset(
      b.CreateGEP(b.getInt8Ty(), emitter_.base_of(space_), b.CreateSExt(number, b.getInt64Ty())),
      displacement_);
}

ValueList GangAddress::numbers() const { return lanes_.all_parts(b); }

Value* GangAddress::first(unsigned row) const {
  if (!anchor_) return pointer_from(lanes_.first(row));
  Value* offset = b.CreateSub(b.as_integer(lanes_.first(row)), anchor_);
  return b.CreateGEP(b.getInt8Ty(), pointer_from(anchor_), offset);
}

Value* GangAddress::harmless() const {
  return b.offset(emitter_.base_of(Space::shared), harmless_offset);
}

Value* GangAddress::safe_first(unsigned row) const {
  if (emitter_.mask.empty() || !shape().has(by_row)) return first(row);
  Value* active = b.any(
      llvm::ArrayRef<Value*>(emitter_.mask).slice(size_t{row} * b.gang.columns, b.gang.columns));
  return b.CreateSelect(active, first(row), harmless());
}

Value* GangAddress::base(unsigned row) const {
  if (space_ != Space::global) return b.offset(emitter_.base_of(space_), displacement_);
  Value* sum = nullptr;
  for (const Lanes& term : indexed_->bases) {
    Value* own = b.as_integer(term.first(row));
    sum = sum ? b.CreateAdd(sum, own) : own;
  }
  return pointer_from(sum);
}

Value* GangAddress::pointers(unsigned part) const {
  if (!indexed_) {
    Value* numbers =
        b.CreateAdd(b.as_integer(lanes_.part(b, part)), b.splat(b.getInt64(displacement_)));
    return b.CreateIntToPtr(numbers, b.vector_type(b.getPtrTy()));
  }
  Value* start = base(part / b.gang.columns);
  Value* index = b.as_integer(indexed_->index.part(b, part));
  bool is_signed = indexed_->is_signed;
  // The instruction takes signed indices only, so unsigned ones count from the middle.
  if (!is_signed && index->getType()->isIntOrIntVectorTy(32)) {
    start = b.offset(start, int64_t(indexed_->scale << 31));
    index = b.CreateXor(index, uint64_t{1} << 31);
    is_signed = true;
  }
  return b.CreateGEP(llvm::ArrayType::get(b.getInt8Ty(), indexed_->scale), start,
                     b.CreateIntCast(index, b.vector_type(b.getInt64Ty()), is_signed));
}

Value* GangAddress::distances(unsigned part) const {
  Value* index = b.CreateIntCast(b.as_integer(indexed_->index.part(b, part)),
                                 b.vector_type(b.getInt32Ty()), indexed_->is_signed);
  return b.CreateMul(b.CreateSub(index, b.splat(b.CreateExtractElement(index, uint64_t{0}))),
                     b.splat(b.getInt32(indexed_->scale)));
}

ValueList GangAddress::lane_pointers(unsigned part) const {
  const bool masked = !emitter_.mask.empty();
  ValueList result;
  if (!masked && shape().exact()) {
    for (uint64_t lane = 0; lane < b.gang.lanes; ++lane) {
      const uint64_t place = uint64_t{part % b.gang.columns} * b.gang.lanes + lane;
      result.push_back(b.offset(first(part / b.gang.columns), int64_t(place * shape().stride)));
    }
    return result;
  }
  const bool whole = !indexed_ || (masked && space_ != Space::shared);
  Value* numbers = whole ? b.CreatePtrToInt(pointers(part), b.vector_type(b.getInt64Ty()))
                         : b.as_integer(indexed_->index.part(b, part));
  if (masked) {
    Value* spare = whole ? b.CreatePtrToInt(harmless(), b.getInt64Ty())
                         : b.getInt32(harmless_offset - displacement_);
    numbers = b.CreateSelect(b.predicate(emitter_.mask[part]), numbers, b.splat(spare));
  }
  Value* start = whole ? nullptr : base(part / b.gang.columns);
  for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
    Value* number = b.CreateExtractElement(numbers, lane);
    result.push_back(
        whole ? b.CreateIntToPtr(number, b.getPtrTy())
              : b.CreateGEP(llvm::ArrayType::get(b.getInt8Ty(), indexed_->scale), start,
                            b.CreateIntCast(number, b.getInt64Ty(), indexed_->is_signed)));
  }
  return result;
}

}  // namespace trefoil::lanepipe
