#pragma once

#include "drivers/lanepipe/analysis/layouts.h"
#include "drivers/lanepipe/emit/elements.h"

namespace trefoil::lanepipe {

struct Lanes;

// The registers of some scalars that share a layout.
struct Bundle {
  Layout layout;
  ValueList registers;

  // Lays out one value for each component, however each lies now.
  static Bundle of(Builder& b, const Layout& layout, llvm::ArrayRef<Lanes> components);
  // Each work-item's bit of the mask, once for each component.
  static Bundle of(Builder& b, const Layout& layout, const Mask& mask);

  // `lane` counts along the whole row.
  Element element(unsigned row, unsigned lane, unsigned component) const;
};

}  // namespace trefoil::lanepipe
