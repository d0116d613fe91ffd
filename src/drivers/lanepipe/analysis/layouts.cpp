#include "drivers/lanepipe/analysis/layouts.h"

#include <algorithm>
#include <map>

#include "drivers/lanepipe/analysis/prices.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

llvm::SmallVector<nir_instr*, 4> instructions_of(const Pack& pack) {
  if (pack.leader->type == nir_instr_type_intrinsic) return {pack.leader};
  llvm::SmallVector<nir_instr*, 4> instructions;
  for (const nir_scalar member : pack.members) instructions.push_back(member.def->parent_instr);
  return instructions;
}

Layout filling(unsigned components, unsigned bits, Varies varies, const Gang& gang) {
  Layout layout{.components = components, .rows = (varies & by_row) != 0 ? gang.rows : 1};
  if ((varies & by_lane) == 0) return layout;
  layout.width = gang.width();
  layout.items = std::clamp(host_target().vector_bits / (layout.stride() * bits), 1U,
                            layout.rows * layout.width);
  return layout;
}

}  // namespace

unsigned widest_bits(nir_scalar value, const Gang& gang) {
  unsigned bits = value.def->bit_size;
  if (nir_scalar_is_alu(value)) bits = std::max<unsigned>(bits, operand(value, 0).def->bit_size);
  return bits == 1 ? gang.element_bits : bits;
}

Layouts::Layouts(const Shapes& shapes, const Packs& packs) : shapes_(shapes) {
  std::map<unsigned, std::vector<const Pack*>> families;
  for (const Pack& pack : packs) {
    if (allows(pack)) families[pack.family].push_back(&pack);
  }
  for (const auto& [number, family] : families) choose(family);
}

// A value with a stride is followed as a line, which a register of several cannot give.
bool Layouts::allows(const Pack& pack) const {
  if (pack.is_store()) {
    return shapes_[access_of(pack.leader)->address].has(by_lane) || shapes_.gang().items() == 1;
  }
  const Shape& first = shapes_[pack.members[0]];
  return std::ranges::all_of(pack.members, [&](nir_scalar member) {
    const Shape& own = shapes_[member];
    return own.varies == first.varies && own.blended == first.blended &&
           own.regular != own.has(by_lane);
  });
}

void Layouts::set(const Pack& pack, bool packed) {
  for (const nir_instr* instruction : instructions_of(pack)) {
    packs_[instruction] = packed ? &pack : nullptr;
  }
}

void Layouts::choose(llvm::ArrayRef<const Pack*> family) {
  const auto cycles = [&](bool packed) {
    for (const Pack* pack : family) set(*pack, packed);
    double total = 0;
    for (const Pack* pack : family) {
      for (nir_instr* instruction : instructions_of(*pack)) {
        total += weight(instruction->block) * price_of(instruction, shapes_, *this);
      }
    }
    return total;
  };
  const double together = cycles(true);
  if (cycles(false) <= together) return;
  for (const Pack* pack : family) set(*pack, true);
  // A lone load of scalars is the same code either way.
  gains_ |=
      family.size() > 1 || family[0]->is_store() || shapes_[family[0]->members[0]].has(by_lane);
}

const Pack* Layouts::pack_of(nir_scalar value) const { return pack_of(value.def->parent_instr); }

Scalars Layouts::members(nir_scalar value) const {
  const Pack* pack = pack_of(value);
  return pack ? pack->members : Scalars{value};
}

Layout Layouts::of(const Pack& pack) const {
  const Gang& gang = shapes_.gang();
  const auto access = access_of(pack.leader);
  if (!access) {
    const nir_scalar first = pack.members[0];
    return filling(pack.members.size(), widest_bits(first, gang), shapes_[first].varies, gang);
  }
  const Shape& address = shapes_[access->address];
  Layout layout = filling(access->components, access->bit_size,
                          address.varies | (pack.is_store() ? by_row : 0), gang);
  const bool contiguous =
      address.regular && address.stride == access->bytes() && layout.stride() == layout.components;
  layout.items = contiguous ? std::min(layout.items, gang.lanes) : 1;
  return layout;
}

std::optional<Layout> Layouts::of(nir_scalar value) const {
  if (const Pack* pack = pack_of(value)) return of(*pack);
  // Where the rows of a work-group are too short to fill a register, several share one.
  const Gang& gang = shapes_.gang();
  const Shape& shape = shapes_[value];
  if (gang.rows == 1 || shape.regular || !shape.has(by_row) || nir_scalar_is_intrinsic(value)) {
    return std::nullopt;
  }
  const unsigned bits = std::max(widest_bits(value, gang), gang.element_bits);
  if (gang.lanes * bits >= host_target().vector_bits) return std::nullopt;
  return filling(1, bits, shape.varies, gang);
}

}  // namespace trefoil::lanepipe
