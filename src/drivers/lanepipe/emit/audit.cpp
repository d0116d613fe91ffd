#include "drivers/lanepipe/emit/audit.h"

#include "drivers/lanepipe/analysis/crosswise.h"
#include "drivers/lanepipe/emit/address.h"
#include "drivers/lanepipe/emit/operation.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

constexpr Shape no_claim{.varies = within_gang | by_gang, .regular = false, .blended = true};

std::string describe_shape(const Shape& shape) {
  std::string text = shape.regular ? concat("stride ", shape.stride) : "no stride";
  if (shape.guarded || shape.may_wrap) text += " under its guard";
  if (!shape.has(by_row)) text += ", the same in each row";
  if (!shape.has(by_gang)) text += ", the same in each gang";
  return text;
}

ValueList integer_parts(Builder& b, const Lanes& lanes) {
  ValueList parts = lanes.all_parts(b);
  for (Value*& part : parts) part = b.as_integer(part);
  return parts;
}

// One part of the line that starts with `first`.
Value* along(Builder& b, Value* first, int64_t stride, unsigned part) {
  return b.as_integer(
      Lanes::from_firsts(b, {.stride = stride}, {first}).part(b, part % b.gang.columns));
}

Value* only_if(Builder& b, Value* guard, Value* wrong) {
  return b.CreateSelect(guard, wrong, llvm::Constant::getNullValue(wrong->getType()));
}

}  // namespace

Audit::Audit(Emitter& emitter)
    : emitter_(emitter), b(emitter.b), truths_(emitter.shapes.index().size()) {
  nir_foreach_block(block, emitter.source) find_crossings(block);
}

void Audit::find_crossings(nir_block* block) {
  const Regions& regions = emitter_.regions;
  const auto use = [&](nir_scalar value, const nir_block* place) {
    if (!place || regions.of(value) != regions.of(place)) {
      crossing_.insert(emitter_.shapes.index()(value));
    }
  };
  nir_foreach_instr(instruction, block) {
    if (instruction->type != nir_instr_type_phi) {
      for_each_operand(instruction, [&](nir_scalar used) { use(used, block); });
      continue;
    }
    nir_foreach_phi_src(way, nir_instr_as_phi(instruction)) use(source(way->src), way->pred);
  }
  if (const nir_if* branch = nir_block_get_following_if(block)) {
    use(source(branch->condition), regions.belongs_to_group(&branch->cf_node) ? nullptr : block);
  }
}

const Variable& Audit::variable(std::map<size_t, Variable>& among, nir_scalar value, bool crosses) {
  const size_t index = emitter_.shapes.index()(value);
  if (!among.contains(index)) {
    among.emplace(index,
                  emitter_.make_variable(no_claim, b.getIntNTy(value.def->bit_size), crosses));
  }
  return among.at(index);
}

void Audit::store(const Variable& variable, const ValueList& parts) {
  variable.store(b, Lanes::from_parts(b, no_claim, parts), emitter_.mask);
}

ValueList Audit::truth(nir_scalar value) {
  if (nir_scalar_is_intrinsic(value) &&
      nir_scalar_intrinsic_op(value) == nir_intrinsic_load_global_invocation_id) {
    ValueList parts;
    for (unsigned part = 0; part < b.gang.parts(); ++part) {
      const unsigned row = value.comp == 1 ? part / b.gang.columns : 0;
      Value* first = b.CreateAdd(emitter_.position.at(value.comp), b.getInt64(row));
      parts.push_back(along(b, first, value.comp == 0 && !emitter_.variant.refills, part));
    }
    return parts;
  }
  if (is_ambient(value)) return integer_parts(b, emitter_.get(value));
  if (emitter_.is_at_hand(value)) return truths_[emitter_.shapes.index()(value)];
  return variable(carriers_, value, true).load(b)[0].all_parts(b);
}

ValueList Audit::compute(nir_scalar value, const Lanes& claimed) {
  if (value.def->parent_instr->type == nir_instr_type_phi) {
    return variable(phis_, value, emitter_.is_group_phi(value)).load(b)[0].all_parts(b);
  }
  // Memory cannot be read twice, and scalar and vector floats may round differently. Neither gives
  // a stride, so what matters is that the operands are right.
  const nir_op op = operation_of(value);
  const nir_op_info& info = nir_op_infos[op];
  if (!nir_scalar_is_alu(value) || !claimed.shape.regular ||
      nir_alu_type_get_base_type(info.input_types[0]) == nir_type_float) {
    return integer_parts(b, claimed);
  }
  llvm::SmallVector<ValueList, 3> operands;
  for (unsigned index = 0; index < info.num_inputs; ++index) {
    operands.push_back(truth(operand(value, index)));
  }
  ValueList parts;
  for (unsigned part = 0; part < b.gang.parts(); ++part) {
    ValueList inputs;
    for (const ValueList& each : operands) inputs.push_back(each[part]);
    Value* result = b.as_integer(operation(b, op, inputs, value.def->bit_size));
    if (is_division(op)) {
      // By zero, any result is right.
      Value* given = along(b, claimed.first(part / b.gang.columns), claimed.shape.stride, part);
      result = b.CreateSelect(b.CreateIsNull(inputs[1]), given, result);
    }
    parts.push_back(result);
  }
  return parts;
}

void Audit::before(nir_instr* instruction) {
  if (instruction->type == nir_instr_type_phi) return;
  for_each_operand(instruction, [&](nir_scalar used) { check_use(used); });
  const auto access = access_of(instruction);
  if (access && (access->space == Space::global || access->space == Space::shared)) {
    check_address(instruction, *access);
  }
}

void Audit::after(nir_instr* instruction) {
  nir_def* defined = nir_instr_def(instruction);
  if (!defined || !nir_scalar_equal(nir_scalar_resolved(defined, 0), {defined, 0})) return;
  for (unsigned component = 0; component < defined->num_components; ++component) {
    const nir_scalar value{defined, component};
    const size_t index = emitter_.shapes.index()(value);
    const Lanes claimed = emitter_.get(value);
    truths_[index] = compute(value, claimed);
    if (crossing_.contains(index)) store(variable(carriers_, value, true), truths_[index]);
    // Anything else was taken as it came.
    if (instruction->type == nir_instr_type_phi ||
        (nir_scalar_is_alu(value) && claimed.shape.regular)) {
      check(value, claimed, truths_[index], "");
    }
  }
}

void Audit::check_use(nir_scalar value) {
  const bool position = nir_scalar_is_intrinsic(value) &&
                        nir_scalar_intrinsic_op(value) == nir_intrinsic_load_global_invocation_id;
  if (position) {
    check(value, emitter_.get(value), truth(value), "");
  } else if (!is_ambient(value) && !emitter_.is_at_hand(value)) {
    check(value, emitter_.get(value), truth(value), ", kept across a barrier");
  }
}

void Audit::copy_to_phi(nir_def* phi, nir_scalar value) {
  store(variable(phis_, {phi, 0}, emitter_.is_group_phi({phi, 0})),
        nir_scalar_is_undef(value) ? integer_parts(b, emitter_.undefined({phi, 0})) : truth(value));
}

void Audit::check(nir_scalar value, const Lanes& claimed, const ValueList& truth,
                  const char* when) {
  const Shape& shape = claimed.shape;
  ValueList wrong;
  for (unsigned part = 0; part < b.gang.parts(); ++part) {
    // A recipe is the operation itself, on operands that have been checked.
    Value* own = claimed.recipe ? truth[part] : b.as_integer(claimed.part(b, part));
    wrong.push_back(b.CreateICmpNE(own, truth[part]));
    if (!shape.regular || shape.exact()) continue;
    const Line& line = claimed.line(part / b.gang.columns);
    Value* difference = b.CreateXor(along(b, line.first, shape.stride, part), truth[part]);
    if (shape.may_wrap) {
      difference = b.CreateSelect(line.no_wrap, difference, b.CreateAnd(difference, UINT32_MAX));
    }
    wrong.back() = b.CreateOr(wrong.back(), only_if(b, line.guard, b.CreateIsNotNull(difference)));
  }
  report(wrong, value.def->parent_instr, describe_shape(emitter_.shapes[value]) + when);
  check_alignment(value, claimed);
}

void Audit::check_alignment(nir_scalar value, const Lanes& claimed) {
  const Shape& shape = emitter_.shapes[value];
  const unsigned bits = std::min<unsigned>(shape.alignment, value.def->bit_size);
  if (!shape.exact() || bits == 0) return;
  ValueList wrong;
  for (unsigned part = 0; part < b.gang.parts(); ++part) {
    Value* first = b.as_integer(claimed.first(part / b.gang.columns));
    Value* low_bits = b.CreateAnd(first, BITFIELD64_MASK(bits));
    wrong.push_back(b.CreateVectorSplat(b.gang.lanes, b.CreateIsNotNull(low_bits)));
  }
  report(wrong, value.def->parent_instr, concat(bits, " low bits of zero in the first lane"));
}

// An access takes more for granted than its address's shape says.
void Audit::check_address(nir_instr* instruction, const AccessInfo& access) {
  const GangAddress address(emitter_, access);
  const bool crosswise =
      emitter_.mask.empty() && is_crosswise(access, emitter_.shapes, emitter_.variant);
  if (!address.shape().regular && !crosswise) return;
  Type* number = b.getInt64Ty();
  Value* start = b.getInt64(access.base);
  if (access.space == Space::shared) {
    start = b.CreateAdd(start, b.CreatePtrToInt(emitter_.base_of(Space::shared), number));
  }
  ValueList places = truth(access.address);
  for (Value*& place : places) {
    place = b.CreateAdd(b.splat(start), b.CreateSExt(place, b.vector_type(number)));
  }
  ValueList wrong;
  for (unsigned part = 0; part < b.gang.parts(); ++part) {
    const unsigned row = part / b.gang.columns;
    Value* assumed = crosswise ? b.CreateAdd(places[part % b.gang.columns],
                                             b.splat(b.getInt64(uint64_t{row} * access.bytes())))
                               : along(b, b.CreatePtrToInt(address.first(row), number),
                                       address.shape().stride, part);
    wrong.push_back(only_if(b, crosswise ? b.getTrue() : address.guard(),
                            b.CreateICmpNE(assumed, places[part])));
  }
  report(wrong, instruction,
         crosswise ? "addresses that are contiguous from row to row"
                   : concat("addresses ", address.shape().stride, " bytes apart"));
}

void Audit::report(const ValueList& wrong, const nir_instr* instruction, const std::string& claim) {
  Value* lanes = b.bits(wrong);
  if (!emitter_.mask.empty()) lanes = b.CreateAnd(lanes, b.bits(emitter_.mask));
  const char* name = emitter_.source->function->shader->info.name;
  Value* text =
      b.CreateGlobalString(concat("kernel '", name ? name : "", "' has a false shape: ", claim,
                                  "\n  at ", text_of(instruction)));
  auto* type = llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getInt64Ty()}, false);
  b.CreateCall(type, emitter_.frame_field(offsetof(Frame, refute), b.getPtrTy()),
               {text, b.CreateZExt(lanes, b.getInt64Ty())});
}

}  // namespace trefoil::lanepipe
