#include "drivers/lanepipe/emit/variable.h"

#include "llvm/Analysis/VectorUtils.h"

namespace trefoil::lanepipe {

// The fields are the layout's registers. With none they are the parts, unless the lines are exact,
// and then each row's line.
Variable::Variable(Builder& b, const Shape& shape, const std::optional<Layout>& layout,
                   Type* element, llvm::function_ref<Locator(Type*)> allocate)
    : shape_(shape), layout_(layout), element_(element) {
  const auto add = [&](Type* type, unsigned count) {
    for (unsigned index = 0; index < count; ++index) fields_.push_back({type, allocate(type)});
  };
  if (layout) {
    add(llvm::FixedVectorType::get(b.vector_type(element)->getScalarType(),
                                   layout->items * layout->stride()),
        layout->registers());
    return;
  }
  const unsigned rows = rows_of(shape, b.gang);
  widens_ = shape.blended && element->isIntegerTy(32) &&
            b.vector_type(b.getInt1Ty())->isIntOrIntVectorTy(64);
  if (!shape.exact()) add(b.vector_type(widens_ ? b.getInt64Ty() : element), rows * b.gang.columns);
  for (unsigned row = 0; shape.regular && row < rows; ++row) {
    add(element, 1);
    add(b.getInt1Ty(), unsigned{shape.guarded} + unsigned{shape.may_wrap});
  }
}

Components Variable::load(Builder& b) const {
  ValueList values;
  for (const Field& field : fields_) values.push_back(b.CreateLoad(field.type, field.address()));
  if (layout_) return Lanes::from_bundle(b, shape_, {*layout_, values}, element_->isIntegerTy(1));
  for (size_t index = 0; widens_ && index < values.size(); ++index) {
    values[index] = b.CreateTrunc(values[index], b.vector_type(element_));
  }
  if (shape_.exact()) return {Lanes::from_firsts(b, shape_, values)};
  Value** next = values.begin() + size_t{rows_of(shape_, b.gang)} * b.gang.columns;
  Lanes result{.shape = shape_, .parts{values.begin(), next}};
  while (next != values.end()) {
    result.lines.push_back(
        {*next++, shape_.guarded ? *next++ : b.getTrue(), shape_.may_wrap ? *next++ : b.getTrue()});
  }
  return {result};
}

void Variable::Field::store(Builder& b, Value* value, Value* active) const {
  Value* place = address();
  value = b.CreateBitCast(value, type);
  if (active) value = b.CreateSelect(b.predicate(active), value, b.CreateLoad(type, place));
  b.CreateStore(value, place);
}

Value* Variable::widened(Builder& b, Value* part) const {
  if (!widens_) return part;
  Value* common = llvm::getSplatValue(part);
  return common ? b.splat(b.CreateZExt(b.as_integer(common), b.getInt64Ty()))
                : b.CreateZExt(b.as_integer(part), b.vector_type(b.getInt64Ty()));
}

void Variable::store(Builder& b, llvm::ArrayRef<Lanes> values, const Mask& mask) const {
  const bool blends = shape_.blended && !mask.empty();
  if (layout_) {
    const ValueList registers = Bundle::of(b, *layout_, values).registers;
    const ValueList active = blends ? Bundle::of(b, *layout_, mask).registers : ValueList{};
    for (size_t index = 0; index < fields_.size(); ++index) {
      fields_[index].store(b, registers[index], blends ? active[index] : nullptr);
    }
    return;
  }
  const Lanes& value = values.front();
  auto field = fields_.begin();
  const unsigned rows = rows_of(shape_, b.gang);
  for (unsigned index = 0; !shape_.exact() && index < rows * b.gang.columns; ++index) {
    field++->store(b, widened(b, value.part(b, index)), blends ? mask[index] : nullptr);
  }
  for (unsigned row = 0; shape_.regular && row < rows; ++row) {
    field++->store(b, value.first(row));
    if (shape_.guarded) field++->store(b, value.line(row).guard);
    if (shape_.may_wrap) field++->store(b, value.line(row).no_wrap);
  }
}

void Variable::forget(Builder& b, bool as_zero) const {
  for (const Field& field : fields_) {
    field.store(
        b, as_zero ? llvm::Constant::getNullValue(field.type) : llvm::UndefValue::get(field.type));
  }
}

}  // namespace trefoil::lanepipe
