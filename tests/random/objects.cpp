// Named objects in each address space: their declarations, first values and last looks.

#include <numeric>

#include "random/generator.h"

namespace trefoil::random {
namespace {

constexpr size_t widest_alignment = 128;
// With the tile, the local objects of a kernel stay under the 32 KiB that every device has.
constexpr size_t largest_local_object = 6 << 10;

}  // namespace

size_t Generator::reserve_output(size_t size) {
  const size_t offset = kernel_.output.size();
  kernel_.output.resize(round_up(offset + size, widest_alignment), Bytes::State::known);
  return offset;
}

Location Generator::allocate(const std::string& text, const LayoutPointer& layout, Space space,
                             bool for_each_item) {
  const Geometry& geometry = kernel_.geometry;
  Object object{Object::Home::scratch, space, kernel_.scratch_size, layout->size, for_each_item};
  size_t modulus = layout->alignment;
  if (space == Space::global) {
    object.home = Object::Home::output;
    object.offset = reserve_output(geometry.total() * layout->size);
    kernel_.output.paste(object.offset,
                         input().slice(below(1000), geometry.total() * layout->size));
    modulus = std::gcd(widest_alignment, layout->size);
  } else {
    kernel_.scratch_size += layout->size * (for_each_item ? geometry.group_size() : 1);
  }
  const Value address = address_of_object(kernel_.objects.size());
  kernel_.objects.push_back(object);
  return {text,     layout, {space, true, 0, layout->size},
          modulus,  0,      [address](const Item&) { return address; },
          one_in(2)};
}

// A loop that defines every byte.
Statement Generator::fill(const Location& whole, const Place& place) {
  const Layout& layout = *whole.layout;
  const bool by_element = layout.element && layout.element->kind == Layout::Kind::scalar &&
                          !layout.element->type.is_float;
  const Type type = by_element
                        ? layout.element->type
                        : Type{8 * static_cast<int>(std::min<size_t>(layout.alignment, 4)), false};
  const std::string base =
      by_element ? whole.text
                 : concat("((", whole.reach.pointer_to(type.name()), ")&", whole.text, ")");
  const size_t count = layout.size / type.size();
  const Expression start = expression(uint_type, place, 0);
  return for_each_item(concat("for (uint j = 0; j < ", count, "; j++) ", base,
                              "[j] = (j + 1) * 0x9e3779b9u + ", start.text, ";"),
                       [type, count, at = whole.address, start = start.value](Item& item) {
                         const Value address = at(item), first = start(item);
                         for (size_t j = 0; j < count; j++) {
                           item.store(type, address + j * type.size(),
                                      uint_type.wrap((j + 1) * 0x9e3779b9u + first));
                         }
                       });
}

Statement Generator::initialize(const Location& whole, const Place& place) {
  return numbered(Statement{}, [&] {
    const Layout& layout = *whole.layout;
    if (layout.kind == Layout::Kind::pointer) {
      return whole.store(pointer(whole.layout, place).value());
    }
    if (layout.kind == Layout::Kind::scalar) return whole.store(expression(layout.type, place, 0));
    if (layout.kind == Layout::Kind::vector) {
      return whole.store(vector(layout.type, layout.count, place, 0));
    }
    if (layout.holds_pointers) {
      std::vector<Statement> stores;
      for (const Location& leaf : leaves(whole)) stores.push_back(initialize(leaf, place));
      return sequence(stores);
    }
    if (layout.is_record() && !one_in(3)) return whole.store(aggregate(whole.layout, place));
    return fill(whole, place);
  });
}

void Generator::declare_private(const LayoutPointer& layout, const Place& place) {
  Location whole = allocate(new_name('s'), layout, Space::private_);
  std::string head = concat(layout->name, " ", whole.text);
  if (has(casts) && whole.modulus < 16 && one_in(2)) {
    whole.modulus = 16;
    head += " __attribute__((aligned(16)))";
  }
  const Statement bare = for_each_item(
      head + ";",
      [at = whole.address, size = layout->size](Item& item) { item.forget(at(item), size); });
  Statement statement;
  if (!layout->holds_pointers && one_in(3)) {
    statement = numbered(bare, [&] {
      Location declared = whole;
      declared.text = head;
      return declared.store(initializer(layout, &place));
    });
  } else {
    statement = sequence({bare, initialize(whole, place)});
  }
  scope_.declarations.push_back({whole.text, statement});
  scope_.roots.push_back({whole});
}

void Generator::declare_global(const LayoutPointer& layout) {
  Location whole = allocate("", layout, Space::global);
  const size_t offset = kernel_.objects.back().offset;
  for (const std::string buffer : {"out", "alias"}) {
    if (buffer == "alias" && (!has(aliases) || layout->holds_pointers)) break;
    const std::string name = new_name('g');
    whole.text = concat("(*", name, ")");
    whole.reach.writable = buffer == "out" || !alias_is_const_;
    const std::string type = whole.reach.pointer_to(layout->name);
    const Statement head{
        concat(type, " ", name, " = (", type, ")(", buffer, " + ", offset, ") + id;\n")};
    scope_.declarations.push_back(
        {name, layout->holds_pointers ? sequence({head, initialize(whole, {})}) : head});
    scope_.roots.push_back({whole});
  }
}

void Generator::declare_local(const LayoutPointer& layout, bool shared) {
  const int size = kernel_.geometry.group_size();
  if (!shared && size * layout->size > largest_local_object) return declare_private(layout, {});
  const std::string name = new_name('l');
  const Location whole = allocate(shared ? name : name + "[lane]", layout, Space::local, !shared);
  Statement statement = initialize(whole, {});
  if (shared && has(casts) && !one_in(3)) {
    statement = sequence({statement, store_in_pieces(whole, {})});
  }
  if (shared) {
    statement = sequence({only_if(is_lane(0), statement), {"barrier(CLK_LOCAL_MEM_FENCE);\n"}});
  }
  const Statement head{
      concat("local ", layout->name, " ", name, shared ? "" : concat("[", size, "]"), ";\n")};
  scope_.declarations.push_back({name, sequence({head, statement})});
  scope_.roots.push_back({whole, shared});
}

void Generator::declare_table(const LayoutPointer& layout, Space space) {
  Location whole = allocate(new_name('t'), layout, space, false);
  whole.reach.writable = false;
  whole.fixed = one_in(4);
  const Aggregate list = initializer(layout, nullptr);
  const Statement statement{concat(space == Space::constant ? "constant " : "const ", layout->name,
                                   " ", whole.text, " = ", list.text, ";\n"),
                            [at = whole.address, list = list.value](const Items& items) {
                              items[0]->write(at(*items[0]), list(*items[0]));
                            }};
  if (space == Space::constant) tables_.push_back({whole});
  (space == Space::constant ? definitions_ : scope_.declarations)
      .push_back({whole.text, statement});
  scope_.roots.push_back({whole});
}

std::string Generator::declare_record_argument() {
  const LayoutPointer layout = pick(records_);
  Location whole = allocate("argument", layout, Space::private_);
  whole.reach.writable = one_in(2);
  kernel_.record = layout->without_padding(input().slice(below(1000), layout->size));
  scope_.declarations.push_back(
      {whole.text, for_each_item("", [at = whole.address, bytes = kernel_.record](Item& item) {
         item.write(at(item), bytes);
       })});
  scope_.roots.push_back({whole});
  return concat(whole.reach.writable ? "" : "const ", layout->name, " argument");
}

void Generator::declare_objects() {
  const auto layout = [&] { return long_record_ && !one_in(3) ? long_record_ : object_layout(); };
  if (has(tables)) {
    const bool is_long = !long_record_ && one_in(4);
    const LayoutPointer table =
        is_long ? define_array(scalar_layout(any_type()), pick({260, 300})) : layout();
    declare_table(table, one_in(2) ? Space::constant : Space::private_);
  }
  if (has(aliases) || long_record_ || one_in(2)) declare_global(layout());
  if (has(barriers) && !one_in(3)) {
    declare_local(has(vectors) && one_in(2) ? any_vector() : layout(), true);
  }
  if (one_in(4)) declare_local(layout(), false);
  for (int count = scope_.roots.size() > 2 ? 1 : pick({1, 2}); count > 0; count--) {
    declare_private(layout(), {});
  }
}

// Brings what the objects hold into the output, or into the digest.
Statement Generator::observe_objects(const Place& place) {
  std::vector<Statement> looks;
  const auto add = [&](const std::function<Statement()>& make) {
    looks.push_back(numbered(Statement{}, make));
  };
  for (const Root& root : scope_.roots) {
    const Location& whole = root.location;
    const Layout& layout = *whole.layout;
    if (!whole.reach.writable || whole.reach.space == Space::global || layout.holds_pointers) {
      continue;
    }
    if (!place.result && layout.kind != Layout::Kind::array && one_in(2)) {
      Location kept = allocate("", whole.layout, Space::global);
      kept.text =
          concat("((global ", layout.name, "*)(out + ", kernel_.objects.back().offset, "))[id]");
      add([&] {
        return layout.is_record() ? kept.store(whole.load_aggregate())
                                  : kept.store(whole.load_vector());
      });
      continue;
    }
    std::vector<Location> scalars;
    for (const Location& leaf : leaves(whole)) {
      const Type type = leaf.layout->type;
      if (leaf.layout->kind == Layout::Kind::scalar) scalars.push_back(leaf);
      for (int i = 0; leaf.layout->kind == Layout::Kind::vector && i < leaf.layout->count; i++) {
        scalars.push_back(leaf.moved(concat(leaf.text, ".s", "0123456789abcdef"[i]),
                                     scalar_layout(type), i * type.size()));
      }
    }
    const int count = scalars.size(), most = place.result ? 3 : 6;
    for (const Location& scalar : scalars) {
      if (below(count) >= most) continue;
      const Type type = scalar.layout->type;
      add([&] {
        const Expression bits = convert({type.bits, false}, type, scalar.load());
        if (type.bits < 64) return mix_into_digest(bits);
        return mix_into_digest(
            {concat("(", bits.text, " * 0x100000001UL >> 32)"),
             [bits = bits.value](const Item& item) { return bits(item) * 0x100000001 >> 32; }});
      });
    }
  }
  return sequence(looks);
}

}  // namespace trefoil::random
