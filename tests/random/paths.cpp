// Ways from a named object to an lvalue: members, indices, stored pointers and casts.

#include <algorithm>

#include "random/generator.h"

namespace trefoil::random {
namespace {

bool converts(Space from, std::optional<Space> to) {
  return !to || from == to || (to == Space::generic && from != Space::constant);
}

Reach through(const Layout& pointer, bool pure) {
  Reach reach = pointer.reach;
  reach.writable &= !pure;
  return reach;
}

int fitting(size_t bytes, const Layout& element) {
  return std::min<size_t>(bytes / element.size, 40);
}

}  // namespace

bool Generator::leads_to(const Layout& layout, Reach reach, const Want& want,
                         const Place& place) const {
  if (want.fits(layout) && (reach.writable || !want.writable) &&
      converts(reach.space, want.space)) {
    return true;
  }
  if (layout.kind == Layout::Kind::pointer) {
    return !place.constant_indices &&
           leads_to(*layout.element, through(layout, place.pure), want, place);
  }
  if (layout.element) return leads_to(*layout.element, reach, want, place);
  return std::ranges::any_of(layout.members, [&](const Layout::Member& member) {
    return leads_to(*member.layout, reach, want, place);
  });
}

Location Generator::subscript(const Location& start, const std::string& base,
                              const LayoutPointer& element, int low, int high, const Place& place) {
  if (low == high || place.constant_indices || (start.fixed ? !one_in(12) : one_in(4))) {
    const int index = low + below(high - low + 1);
    const bool is_late = !start.fixed && one_in(4);
    return start.indexed(base, element, is_late ? known_late(index) : literal(int_type, index),
                         index, index);
  }
  Expression index = index_below(high - low + 1, place);
  if (low != 0) {
    index = infix(index, named(wrapping_operators, "+"), int_type, literal(int_type, low));
  }
  return start.indexed(base, element, index, low, high);
}

// A part of `from` that leads to what is wanted, or else `from` itself.
Location Generator::step_towards(const Location& from, const Want& want, const Place& place) {
  const Layout& layout = *from.layout;
  if (layout.kind == Layout::Kind::pointer) {
    const Reach reach = through(layout, place.pure);
    if (place.constant_indices || !leads_to(*layout.element, reach, want, place)) return from;
    Location target = from.target();
    target.reach = reach;
    return subscript(target, from.text, layout.element, -fitting(reach.before, *layout.element),
                     fitting(reach.after, *layout.element) - 1, place);
  }
  if (layout.element) {
    if (!leads_to(*layout.element, from.reach, want, place)) return from;
    if (has(overruns) && !layout.holds_pointers && one_in(2)) {
      const int low = one_in(2) ? 0 : -fitting(from.reach.before, *layout.element);
      return subscript(from, from.text, layout.element, low,
                       fitting(from.reach.after, *layout.element) - 1, place);
    }
    return subscript(from, from.text, layout.element, 0, layout.count - 1, place);
  }
  std::vector<size_t> members;
  for (size_t i = 0; i < layout.members.size(); i++) {
    if (leads_to(*layout.members[i].layout, from.reach, want, place)) members.push_back(i);
  }
  return members.empty() ? from : from.member(pick(members));
}

std::optional<Location> Generator::find(const Want& want, const Place& place) {
  std::vector<Location> starts;
  for (size_t i = 0; i < scope_.roots.size(); i++) {
    const Root& root = scope_.roots[i];
    Location start = root.location;
    // A read-only alias in global memory is still the work-item's own.
    const bool is_common =
        root.shared || (!start.reach.writable && start.reach.space != Space::global);
    if (place.uniform && !is_common) continue;
    start.reach.writable &= !root.shared || place.owns_shared;
    if (!leads_to(*start.layout, start.reach, want, place)) continue;
    if (place.focus == i && (want.writable || one_in(3))) {
      starts = {start};
      break;
    }
    starts.push_back(start);
  }
  if (starts.empty()) return std::nullopt;
  for (Location at = pick(starts);;) {
    const bool suits = want.fits(*at.layout) && (at.reach.writable || !want.writable) &&
                       converts(at.reach.space, want.space);
    if (suits && one_in(2)) return at;
    const Location next = step_towards(at, want, place);
    if (next.text == at.text) return at;
    at = next;
  }
}

// Some aligned bytes of the same object, as another type.
std::optional<Location> Generator::view(const Location& from, const LayoutPointer& layout,
                                        const Place& place) {
  if (from.modulus < layout->alignment) return std::nullopt;
  const bool stays_within = from.layout->size >= layout->size && (!has(overruns) || one_in(2));
  const ptrdiff_t before = stays_within ? 0 : std::min<size_t>(from.reach.before, 64);
  const ptrdiff_t after = stays_within ? from.layout->size : from.reach.after;
  const ptrdiff_t size = layout->size;
  std::vector<ptrdiff_t> shifts;
  for (ptrdiff_t shift = -before; shift + size <= after && shift < 256; shift++) {
    if ((from.residue + shift) % layout->alignment == 0) shifts.push_back(shift);
  }
  if (shifts.empty()) return std::nullopt;
  const ptrdiff_t shift = std::ranges::count(shifts, 0) && !one_in(3) ? 0 : pick(shifts);
  std::string address = "&" + from.text;
  if (const bool is_late = one_in(from.fixed ? 12 : 3); is_late || shift != 0) {
    const std::string bytes = one_in(8) ? "uintptr_t" : from.reach.pointer_to("char");
    address = concat("((", bytes, ")", address, " + ",
                     is_late ? known_late(shift).text : concat(shift), ")");
  }
  const std::string base = concat("((", from.reach.pointer_to(layout->name), ")", address, ")");
  const Location first = from.moved(concat("(*", base, ")"), layout, shift);
  if (one_in(3)) return first;
  return subscript(first, base, layout, -fitting(before + shift, *layout),
                   fitting(after - shift, *layout) - 1, place);
}

std::optional<Location> Generator::locate(const LayoutPointer& layout, bool writable,
                                          const Place& place, std::optional<Space> space) {
  const bool may_cast = has(casts) && !layout->holds_pointers;
  if (!may_cast || one_in(2)) {
    const Want same{writable, [&](const Layout& other) { return other.name == layout->name; },
                    space};
    if (auto found = find(same, place); found || !may_cast) return found;
  }
  const Want plain{writable, [](const Layout& other) { return !other.holds_pointers; }, space};
  for (int tries = 0; tries < 3; tries++) {
    const std::optional<Location> from = find(plain, place);
    if (!from) break;
    if (auto found = view(*from, layout, place)) return found;
  }
  return std::nullopt;
}

std::optional<Location> Generator::locate_scalar(bool writable, const Place& place) {
  if (has(casts) && one_in(3)) return locate(scalar_layout(any_type()), writable, place);
  const bool in_vector = has(casts) && has(vectors) && one_in(2);
  const Want any{writable, [=](const Layout& layout) {
                   return layout.kind == Layout::Kind::scalar ||
                          (in_vector && layout.kind == Layout::Kind::vector);
                 }};
  const std::optional<Location> found = find(any, place);
  if (!found || found->layout->kind == Layout::Kind::scalar) return found;
  return view(*found, scalar_layout(found->layout->type), place);
}

// The input from the start of one of its blocks, which are aligned for any type.
Location Generator::in_input(const LayoutPointer& layout, const Expression& block) const {
  constexpr size_t block_size = 128;
  const Reach reach{Space::global, false, 0, layout->size};
  return {
      concat("(*(", reach.pointer_to(layout->name), ")(in + ", block_size, " * ", block.text, "))"),
      layout,
      reach,
      block_size,
      0,
      [block = block.value](const Item& item) { return input_origin + block_size * block(item); }};
}

// The scalars, vectors and pointers of an object, through one member of each union.
std::vector<Location> Generator::leaves(const Location& whole) {
  const Layout& layout = *whole.layout;
  if (layout.kind == Layout::Kind::union_) {
    return leaves(whole.member(below(layout.members.size())));
  }
  const bool is_array = layout.kind == Layout::Kind::array;
  if (!is_array && !layout.is_record()) return {whole};
  std::vector<Location> all;
  const int count = is_array ? layout.count : layout.members.size();
  // Only some elements of a long array.
  for (int i = 0; i < count; i += 1 + below(1 + count / 5)) {
    for (Location& leaf : leaves(is_array ? whole.element(i) : whole.member(i))) {
      all.push_back(std::move(leaf));
    }
  }
  return all;
}

}  // namespace trefoil::random
