#include "drivers/lanepipe/emit/bundle.h"

#include "drivers/lanepipe/emit/lanes.h"

namespace trefoil::lanepipe {
namespace {

using ElementFinder = llvm::function_ref<Element(unsigned row, unsigned lane, unsigned component)>;

Bundle lay_out(Builder& b, const Layout& layout, ElementFinder find) {
  Bundle bundle{layout};
  Elements previous;
  for (unsigned first = 0; first < layout.rows * layout.width; first += layout.items) {
    Elements elements;
    for (unsigned item = first; item < first + layout.items; ++item) {
      for (unsigned component = 0; component < layout.components; ++component) {
        elements.push_back(find(item / layout.width, item % layout.width, component));
      }
      elements.resize(elements.size() + layout.stride() - layout.components);
    }
    bundle.registers.push_back(elements == previous ? bundle.registers.back()
                                                    : assemble(b, elements));
    previous = elements;
  }
  return bundle;
}

}  // namespace

Element Bundle::element(unsigned row, unsigned lane, unsigned component) const {
  const unsigned item = row % layout.rows * layout.width + lane % layout.width;
  return {registers[item / layout.items], int(item % layout.items * layout.stride() + component)};
}

Bundle Bundle::of(Builder& b, const Layout& layout, llvm::ArrayRef<Lanes> components) {
  // A value that all components share is broadcast on its own, which is free from memory.
  const bool all_alike = llvm::all_of(components, [&](const Lanes& value) {
    return value.bundle == components[0].bundle && value.component == components[0].component;
  });
  std::vector<ValueList> parts(components.size(), ValueList(b.gang.parts()));
  return lay_out(b, layout, [&](unsigned row, unsigned lane, unsigned component) -> Element {
    const Lanes& value = components[component];
    const bool spread = value.shape.has(by_lane);
    if (value.bundle && (spread || !all_alike || !value.has_own_scalars)) {
      return value.bundle->element(row, lane, value.component);
    }
    if (!spread) return {value.first(row)};
    const unsigned part = row % rows_of(value.shape, b.gang) * b.gang.columns + lane / b.gang.lanes;
    Value*& vector = parts[component][part];
    if (!vector) vector = value.part(b, part);
    return {vector, int(lane % b.gang.lanes)};
  });
}

Bundle Bundle::of(Builder& b, const Layout& layout, const Mask& mask) {
  return lay_out(b, layout, [&](unsigned row, unsigned lane, unsigned /*component*/) -> Element {
    return {mask[row * b.gang.columns + lane / b.gang.lanes], int(lane % b.gang.lanes)};
  });
}

}  // namespace trefoil::lanepipe
