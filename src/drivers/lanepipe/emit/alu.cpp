// Arithmetic across a gang: once for each part, and once for each row's line, with its guard.

#include "drivers/lanepipe/emit/emitter.h"
#include "drivers/lanepipe/emit/operation.h"

namespace trefoil::lanepipe {
namespace {

using Operands = llvm::SmallVector<Lanes, 3>;

constexpr unsigned largest_recipe = 24;

// Makes the run-time form of a Check for one row.
class Checker {
 public:
  Checker(Builder& builder, const nir_alu_instr* alu, const Operands& operands, unsigned row)
      : b(builder), alu_(alu), operands_(operands) {
    for (const Lanes& operand : operands) {
      firsts_.push_back(operand.first(row));
      lasts_.push_back(at_last_lane(operand.first(row), operand.shape.stride));
    }
    while (line_ + 1 < operands.size() && operands[line_].shape.stride == 0) ++line_;
  }

  Value* holds(Check check, Value* result) {
    switch (check) {
      case Check::none: return b.getTrue();
      case Check::signed_range:
      case Check::unsigned_range: return in_range(check == Check::signed_range);
      case Check::same_result: return b.both(in_range(), b.CreateICmpEQ(result, last_result()));
      case Check::same_distance:
        return b.both(in_range(), b.CreateICmpEQ(at_last_lane(result, stride(0)), last_result()));
      case Check::within_bound: return b.both(in_range(), within_bound());
      case Check::bits_set: return changes_only_below(b.CreateNot(other()));
      case Check::bits_clear: return changes_only_below(other());
      case Check::never_equal: return never_equal();
      case Check::first_chosen: return firsts_[0];
      case Check::second_chosen: return b.CreateNot(firsts_[0]);
    }
    return nullptr;
  }

  // What the result is when the check holds. A clamp that does nothing need not be waited for.
  Value* first_result(Check check) {
    if (check == Check::within_bound) return integer(firsts_[line_]);
    if (check == Check::never_equal) return b.getInt1(alu_->op == nir_op_ine);
    if (check == Check::first_chosen || check == Check::second_chosen) {
      return firsts_[check == Check::first_chosen ? 1 : 2];
    }
    return operation(b, alu_->op, firsts_, alu_->def.bit_size);
  }

 private:
  int64_t stride(unsigned index) const { return operands_[index].shape.stride; }
  Value* integer(Value* value) { return b.as_integer(value); }
  Value* other() { return integer(firsts_[1 - line_]); }
  Value* low(unsigned index) { return integer(stride(index) > 0 ? firsts_[index] : lasts_[index]); }
  Value* high(unsigned index) {
    return integer(stride(index) > 0 ? lasts_[index] : firsts_[index]);
  }
  Value* last_result() { return operation(b, alu_->op, lasts_, alu_->def.bit_size); }

  Value* at_last_lane(Value* first, int64_t step) {
    if (step == 0) return first;
    first = integer(first);
    return b.CreateAdd(
        first, llvm::ConstantInt::get(first->getType(), uint64_t(step) * (b.gang.width() - 1)));
  }

  Value* ordered(Value* lower, Value* higher, bool is_signed) {
    return is_signed ? b.CreateICmpSLE(lower, higher) : b.CreateICmpULE(lower, higher);
  }

  Value* in_range(bool is_signed) {
    Value* result = b.getTrue();
    for (unsigned index = 0; index < operands_.size(); ++index) {
      const Shape& shape = operands_[index].shape;
      if (shape.stride == 0 ||
          is_aligned_line(shape, b.gang, firsts_[index]->getType()->getScalarSizeInBits()))
        continue;
      result = b.both(result, ordered(low(index), high(index), is_signed));
    }
    return result;
  }

  Value* in_range() { return in_range(is_signed(alu_->op)); }

  Value* within_bound() {
    const bool from_above = alu_->op == nir_op_imin || alu_->op == nir_op_umin;
    Value* bound =
        alu_->op == nir_op_iabs ? llvm::Constant::getNullValue(low(0)->getType()) : other();
    return from_above ? ordered(high(line_), bound, is_signed(alu_->op))
                      : ordered(bound, low(line_), is_signed(alu_->op));
  }

  // Every bit that differs along the line lies below the lowest bit of `bits`.
  Value* changes_only_below(Value* bits) {
    Value* below = b.CreateAnd(b.CreateNot(bits),
                               b.CreateSub(bits, llvm::ConstantInt::get(bits->getType(), 1)));
    return b.CreateICmpULE(b.CreateXor(low(line_), high(line_)), below);
  }

  Value* never_equal() {
    const int64_t closing = stride(0) - stride(1);
    const unsigned chaser = closing > 0 ? 0 : 1;
    Value* gap = b.CreateSub(integer(firsts_[1 - chaser]), integer(firsts_[chaser]));
    const uint64_t reach = uint64_t(std::abs(closing)) * (b.gang.width() - 1);
    return b.CreateICmpUGT(gap, llvm::ConstantInt::get(gap->getType(), reach));
  }

  Builder& b;
  const nir_alu_instr* alu_;
  const Operands& operands_;
  ValueList firsts_;
  ValueList lasts_;
  unsigned line_ = 0;
};

Line follow_line(Builder& b, const nir_alu_instr* alu, const Shape& shape, const Operands& operands,
                 unsigned row) {
  Checker checker(b, alu, operands, row);
  Line line{checker.first_result(shape.check), b.getTrue(), b.getTrue()};
  if (!line.first) refuse(&alu->instr);
  if (shape.exact()) return line;
  const bool drops_high_bits = alu->op == nir_op_u2u32 || alu->op == nir_op_i2i32;
  for (const Lanes& operand : operands) {
    line.guard = b.both(line.guard, operand.line(row).guard);
    Value*& wrap = shape.may_wrap ? line.no_wrap : line.guard;
    if (!drops_high_bits) wrap = b.both(wrap, operand.line(row).no_wrap);
  }
  Value*& own = shape.check_is_wrap ? line.no_wrap : line.guard;
  own = b.both(own, checker.holds(shape.check, line.first));
  return line;
}

// Dividing a vector costs far more than testing whether its line can stand in for it.
void spare_division(Emitter& emitter, Lanes& value) {
  if (!emitter.restart) return;
  Builder& b = emitter.b;
  for (const Line& line : value.lines) {
    b.continue_if(b.both(line.guard, line.no_wrap), emitter.restart);
  }
  value.recipe.reset();
}

void allow_what_the_kernel_does(Emitter& emitter, const nir_alu_instr* alu) {
  // An instruction that a pass has made may lack the marks that the kernel's own have.
  const unsigned controls = emitter.source->function->shader->info.float_controls_execution_mode;
  if ((alu->op == nir_op_fmin || alu->op == nir_op_fmax) && !alu->exact &&
      !nir_alu_instr_is_nan_preserve(const_cast<nir_alu_instr*>(alu)) &&
      !nir_is_float_control_nan_preserve(controls, alu->def.bit_size)) {
    emitter.b.getFastMathFlags().setNoNaNs();
  }
}

// The longest pack of booleans that `value` is the conjunction or disjunction of, by halves.
const Pack* reduced_pack(const Emitter& emitter, nir_scalar value) {
  const nir_op operation = operation_of(value);
  if (value.def->bit_size != 1 || (operation != nir_op_ior && operation != nir_op_iand))
    return nullptr;
  const auto goes_on = [&](nir_scalar term) {
    return operation_of(term) == operation && emitter.is_at_hand(term);
  };
  const Pack* longest = nullptr;
  for (Scalars terms{value}; terms.size() < 16 && llvm::all_of(terms, goes_on);) {
    for (const nir_scalar term : std::exchange(terms, {})) {
      terms.append({operand(term, 0), operand(term, 1)});
    }
    const Pack* pack = emitter.layouts.pack_of(terms[0]);
    if (pack && terms.size() >= 4 &&
        std::ranges::is_permutation(terms, pack->members, nir_scalar_equal))
      longest = pack;
  }
  return longest;
}

// any() and all() are a test of some bits for each work-item, if those are few.
std::optional<Lanes> test_whole_pack(Emitter& emitter, nir_scalar value) {
  Builder& b = emitter.b;
  const Pack* pack = b.gang.items() <= 8 ? reduced_pack(emitter, value) : nullptr;
  if (!pack) return std::nullopt;
  const Layout layout = emitter.layouts.of(*pack);
  Type* each = b.getIntNTy(layout.components);
  Value* wanted =
      llvm::ConstantInt::get(each, operation_of(value) == nir_op_ior ? 0 : UINT64_MAX, true);
  ValueList answers;
  for (Value* booleans : Bundle::of(b, layout, emitter.get(pack->members)).registers) {
    Value* bits =
        b.CreateBitCast(b.predicate(booleans), b.getIntNTy(layout.items * layout.components));
    for (uint64_t item = 0; item < layout.items; ++item) {
      Value* own = b.CreateTrunc(b.CreateLShr(bits, item * layout.components), each);
      answers.push_back(operation_of(value) == nir_op_ior ? b.CreateICmpNE(own, wanted)
                                                          : b.CreateICmpEQ(own, wanted));
    }
  }
  const Shape& shape = emitter.shapes[value];
  if (!shape.has(by_lane)) return Lanes::from_firsts(b, shape, answers);
  Value* bits = b.getInt8(0);
  for (size_t item = 0; item < answers.size(); ++item) {
    bits = b.CreateOr(bits, b.CreateShl(b.CreateZExt(answers[item], b.getInt8Ty()), item));
  }
  const Mask parts = b.mask_from_bits(bits);
  return Lanes::from_parts(b, shape,
                           llvm::ArrayRef<Value*>(parts).take_front(answers.size() / b.gang.lanes));
}

// `inputs` has the components of each operand.
Components compute_bundle(Builder& b, const nir_alu_instr* alu, const Shape& shape,
                          const Layout& layout, llvm::ArrayRef<Components> inputs) {
  llvm::SmallVector<Bundle, 3> operands;
  for (const Components& input : inputs) operands.push_back(Bundle::of(b, layout, input));
  Bundle result{layout};
  for (unsigned index = 0; index < layout.registers(); ++index) {
    ValueList registers;
    for (const Bundle& operand : operands) registers.push_back(operand.registers[index]);
    result.registers.push_back(operation(b, alu->op, registers, alu->def.bit_size));
    if (!result.registers.back()) refuse(&alu->instr);
  }
  return Lanes::from_bundle(b, shape, std::move(result), alu->def.bit_size == 1);
}

}  // namespace

Components emit_pack(Emitter& emitter, const Pack& pack) {
  llvm::SmallVector<Components, 3> inputs;
  for (const Scalars& input : inputs_of(pack)) inputs.push_back(emitter.get(input));
  const nir_alu_instr* alu = nir_instr_as_alu(pack.leader);
  const Builder::FastMathFlagGuard guard(emitter.b);
  allow_what_the_kernel_does(emitter, alu);
  return compute_bundle(emitter.b, alu, emitter.shapes[pack.members[0]], emitter.layouts.of(pack),
                        inputs);
}

Lanes emit_alu(Emitter& emitter, const nir_alu_instr* alu) {
  Builder& b = emitter.b;
  const nir_scalar value{const_cast<nir_def*>(&alu->def), 0};
  if (auto answer = test_whole_pack(emitter, value)) return *answer;
  Operands operands;
  for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
    operands.push_back(emitter.get(operand(alu, index)));
  }
  const Builder::FastMathFlagGuard guard(b);
  allow_what_the_kernel_does(emitter, alu);

  Lanes result{emitter.shapes[value]};
  const unsigned rows = rows_of(result.shape, b.gang);
  for (unsigned row = 0; result.shape.regular && row < rows; ++row) {
    result.lines.push_back(follow_line(b, alu, result.shape, operands, row));
  }
  if (!result.shape.has(by_lane) || result.shape.exact()) return result;

  Recipe recipe{alu->op, alu->def.bit_size, std::move(operands)};
  recipe.divides = is_division(alu->op);
  for (Lanes& operand : recipe.operands) {
    if (!operand.recipe) continue;
    if (!result.shape.regular && operand.recipe->divides) spare_division(emitter, operand);
    if (operand.recipe) recipe.size += operand.recipe->size;
    recipe.divides |= operand.recipe && operand.recipe->divides;
  }
  if (result.shape.regular && recipe.size <= largest_recipe) {
    result.recipe = std::make_shared<const Recipe>(std::move(recipe));
    return result;
  }
  if (const auto layout = emitter.layouts.of(value)) {
    llvm::SmallVector<Components, 3> inputs;
    for (const Lanes& operand : recipe.operands) inputs.push_back({operand});
    return compute_bundle(b, alu, result.shape, *layout, inputs)[0];
  }
  for (unsigned part = 0; part < rows * b.gang.columns; ++part) {
    result.parts.push_back(recipe.make(b, part));
    if (!result.parts.back()) refuse(&alu->instr);
  }
  return result;
}

}  // namespace trefoil::lanepipe
