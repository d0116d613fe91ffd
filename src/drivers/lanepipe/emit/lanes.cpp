#include "drivers/lanepipe/emit/lanes.h"

#include <utility>

#include "drivers/lanepipe/emit/operation.h"
#include "llvm/Analysis/VectorUtils.h"

namespace trefoil::lanepipe {

Lanes Lanes::uniform(Builder& b, Value* scalar) { return from_firsts(b, {}, {scalar}); }

Lanes Lanes::from_firsts(Builder& b, const Shape& shape, const ValueList& firsts) {
  Lanes result{shape};
  for (Value* first : firsts) result.lines.push_back({first, b.getTrue(), b.getTrue()});
  return result;
}

Lanes Lanes::from_parts(Builder& b, const Shape& shape, llvm::ArrayRef<Value*> parts) {
  if (shape.has(by_lane)) return {.shape = shape, .parts{parts.begin(), parts.end()}};
  // A gang of one work-item.
  return from_firsts(b, shape, {b.CreateExtractElement(parts[0], uint64_t{0})});
}

Value* Lanes::part(Builder& b, unsigned index) const {
  if (!parts.empty()) return parts[index % parts.size()];
  if (recipe) return recipe->make(b, index);
  Value* start = first(index / b.gang.columns);
  if (shape.stride == 0) return b.splat(start);
  start = b.as_integer(start);
  const auto lead = int64_t(uint64_t{index % b.gang.columns} * b.gang.lanes * shape.stride);
  return b.CreateAdd(b.splat(start), b.ramp(start->getType(), lead, shape.stride));
}

Value* Recipe::make(Builder& b, unsigned part) const {
  ValueList inputs;
  for (const Lanes& operand : operands) inputs.push_back(operand.part(b, part));
  return lanepipe::operation(b, operation, inputs, bits);
}

ValueList Lanes::all_parts(Builder& b) const {
  ValueList result;
  for (unsigned index = 0; index < b.gang.parts(); ++index) result.push_back(part(b, index));
  return result;
}

// The fields are the parts, unless the lines are exact, and then each row's line.
Variable::Variable(Builder& b, const Shape& shape, Type* element,
                   llvm::function_ref<Locator(Type*)> allocate)
    : shape_(shape) {
  const auto add = [&](Type* type, unsigned count) {
    for (unsigned index = 0; index < count; ++index) fields_.push_back({type, allocate(type)});
  };
  const unsigned rows = rows_of(shape, b.gang);
  if (shape.blended && element->isIntegerTy(32) &&
      b.vector_type(b.getInt1Ty())->isIntOrIntVectorTy(64)) {
    narrow_ = std::exchange(element, b.getInt64Ty());
  }
  if (!shape.exact()) add(b.vector_type(element), rows * b.gang.columns);
  for (unsigned row = 0; shape.regular && row < rows; ++row) {
    add(element, 1);
    add(b.getInt1Ty(), unsigned{shape.guarded} + unsigned{shape.may_wrap});
  }
}

Lanes Variable::load(Builder& b) const {
  ValueList values;
  for (const Field& field : fields_) values.push_back(b.CreateLoad(field.type, field.address()));
  for (size_t index = 0; narrow_ && index < values.size(); ++index) {
    values[index] = b.CreateTrunc(values[index], b.vector_type(narrow_));
  }
  if (shape_.exact()) return Lanes::from_firsts(b, shape_, values);
  Value** next = values.begin() + size_t{rows_of(shape_, b.gang)} * b.gang.columns;
  Lanes result{.shape = shape_, .parts{values.begin(), next}};
  while (next != values.end()) {
    result.lines.push_back(
        {*next++, shape_.guarded ? *next++ : b.getTrue(), shape_.may_wrap ? *next++ : b.getTrue()});
  }
  return result;
}

void Variable::store(Builder& b, const Lanes& value, const Mask& mask) const {
  auto field = fields_.begin();
  const auto put = [&](Value* item, Value* active = nullptr) {
    Value* address = field->address();
    if (narrow_) {
      Value* common = llvm::getSplatValue(item);
      item = common ? b.splat(b.CreateZExt(b.as_integer(common), b.getInt64Ty()))
                    : b.CreateZExt(b.as_integer(item), field->type);
    }
    item = b.CreateBitCast(item, field->type);
    if (active)
      item = b.CreateSelect(b.predicate(active), item, b.CreateLoad(field->type, address));
    b.CreateStore(item, address);
    ++field;
  };
  const unsigned rows = rows_of(shape_, b.gang);
  for (unsigned index = 0; !shape_.exact() && index < rows * b.gang.columns; ++index) {
    put(value.part(b, index), shape_.blended && !mask.empty() ? mask[index] : nullptr);
  }
  for (unsigned row = 0; shape_.regular && row < rows; ++row) {
    put(value.first(row));
    if (shape_.guarded) put(value.line(row).guard);
    if (shape_.may_wrap) put(value.line(row).no_wrap);
  }
}

void Variable::forget(Builder& b) const {
  for (const Field& field : fields_)
    b.CreateStore(llvm::UndefValue::get(field.type), field.address());
}

}  // namespace trefoil::lanepipe
