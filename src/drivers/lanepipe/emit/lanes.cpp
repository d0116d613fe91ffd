#include "drivers/lanepipe/emit/lanes.h"

namespace trefoil::lanepipe {

Lanes Lanes::uniform(Builder& b, Value* scalar) { return from_firsts(b, {}, {scalar}); }

Lanes Lanes::from_firsts(Builder& b, const Shape& shape, const ValueList& firsts) {
  Lanes result{shape};
  for (Value* first : firsts) {
    result.lines.push_back({first, b.getTrue(), b.getTrue()});
    for (uint64_t column = 0; shape.has(by_lane) && column < b.gang.columns; ++column) {
      const auto start = int64_t(column * b.gang.lanes * shape.stride);
      result.parts.push_back(
          b.CreateAdd(b.splat(first), b.ramp(first->getType(), start, shape.stride)));
    }
  }
  return result;
}

Lanes Lanes::from_parts(Builder& b, const Shape& shape, llvm::ArrayRef<Value*> parts) {
  if (shape.has(by_lane)) return {.shape = shape, .parts{parts.begin(), parts.end()}};
  // A gang of one work-item.
  return from_firsts(b, shape, {b.CreateExtractElement(parts[0], uint64_t{0})});
}

Value* Lanes::part(Builder& b, unsigned index) const {
  return parts.empty() ? b.splat(first(index / b.gang.columns)) : parts[index % parts.size()];
}

ValueList Lanes::all_parts(Builder& b) const {
  ValueList result;
  for (unsigned index = 0; index < b.gang.parts(); ++index) result.push_back(part(b, index));
  return result;
}

// The fields are the parts, unless the lines are exact, and then each row's line.
Variable::Variable(Builder& b, const Shape& shape, Type* element,
                   llvm::function_ref<Address(Type*)> allocate)
    : shape_(shape) {
  const auto add = [&](Type* type, unsigned count) {
    for (unsigned index = 0; index < count; ++index) fields_.push_back({type, allocate(type)});
  };
  const unsigned rows = rows_of(shape, b.gang);
  if (!shape.exact()) add(b.vector_type(element), rows * b.gang.columns);
  for (unsigned row = 0; shape.regular && row < rows; ++row) {
    add(element, 1);
    add(b.getInt1Ty(), unsigned{shape.guarded} + unsigned{shape.may_wrap});
  }
}

Lanes Variable::load(Builder& b) const {
  ValueList values;
  for (const Field& field : fields_) values.push_back(b.CreateLoad(field.type, field.address()));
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
