#include "drivers/lanepipe/emit/lanes.h"

#include <utility>

#include "drivers/lanepipe/emit/operation.h"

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

Components Lanes::from_bundle(Builder& b, const Shape& shape, Bundle bundle, bool booleans) {
  const auto shared = std::make_shared<const Bundle>(std::move(bundle));
  Components components;
  for (unsigned component = 0; component < shared->layout.components; ++component) {
    ValueList firsts;
    for (unsigned row = 0; !shape.has(by_lane) && row < shared->layout.rows; ++row) {
      Value* scalar = b.CreateExtractElement(shared->registers[row], component);
      firsts.push_back(booleans ? b.predicate(scalar) : scalar);
    }
    Lanes& value = components.emplace_back(from_firsts(b, shape, firsts));
    value.bundle = shared;
    value.component = component;
  }
  return components;
}

Value* Lanes::part(Builder& b, unsigned index) const {
  if (!parts.empty()) return parts[index % parts.size()];
  if (bundle && shape.has(by_lane)) {
    Elements elements;
    for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
      elements.push_back(bundle->element(index / b.gang.columns,
                                         index % b.gang.columns * b.gang.lanes + lane, component));
    }
    return assemble(b, elements);
  }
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

}  // namespace trefoil::lanepipe
