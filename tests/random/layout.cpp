#include "random/layout.h"

#include "util/concat.h"

namespace trefoil::random {
namespace {

LayoutPointer share(Layout layout) {
  layout.is_padding.resize(layout.size);
  return std::make_shared<const Layout>(std::move(layout));
}

}  // namespace

std::string Reach::pointer_to(const std::string& target) const {
  constexpr const char* qualifiers[] = {"private ", "global ", "local ", "constant ", ""};
  const bool says_const = !writable && space != Space::constant;
  return concat(qualifiers[static_cast<int>(space)], says_const ? "const " : "", target, "*");
}

Bytes Layout::without_padding(Bytes value) const {
  for (size_t i = 0; i < size; i++) {
    if (is_padding[i]) value.forget(i, 1);
  }
  return value;
}

LayoutPointer scalar_layout(Type type) {
  return share({Layout::Kind::scalar, type.name(), "", type.size(), type.size(), type});
}

LayoutPointer vector_layout(Type type, int count) {
  const size_t size = type.size() * (count == 3 ? 4 : count);
  Layout vector{Layout::Kind::vector, concat(type.name(), count), "", size, size, type, count};
  vector.is_padding.resize(type.size() * count);
  vector.is_padding.resize(size, true);
  return share(vector);
}

LayoutPointer array_layout(const std::string& name, const LayoutPointer& element, int count) {
  Layout array{.kind = Layout::Kind::array,
               .name = name,
               .definition = concat("typedef ", element->name, " ", name, "[", count, "];\n"),
               .size = element->size * count,
               .alignment = element->alignment,
               .count = count,
               .element = element,
               .holds_pointers = element->holds_pointers};
  for (size_t i = 0; i < array.size; i++) {
    array.is_padding.push_back(element->is_padding[i % element->size]);
  }
  return share(array);
}

LayoutPointer record_layout(const std::string& name, Layout::Kind kind, bool packed,
                            const std::vector<LayoutPointer>& members) {
  const bool is_union = kind == Layout::Kind::union_;
  Layout record{kind, name, "", 0, 1};
  std::string list;
  for (const LayoutPointer& member : members) {
    const size_t alignment = packed ? 1 : member->alignment;
    const size_t offset = is_union ? 0 : round_up(record.size, alignment);
    list += concat(member->name, " m", record.members.size(), "; ");
    record.members.push_back({member, offset});
    record.size = std::max(record.size, offset + member->size);
    record.alignment = std::max(record.alignment, alignment);
    record.holds_pointers |= member->holds_pointers;
  }
  record.size = round_up(record.size, record.alignment);
  record.is_padding.resize(record.size, true);
  for (const auto& [member, offset] : record.members) {
    for (size_t i = 0; i < member->size; i++) {
      if (!member->is_padding[i]) record.is_padding[offset + i] = false;
    }
  }
  record.definition =
      concat("typedef ", is_union ? "union " : "struct ", packed ? "__attribute__((packed)) " : "",
             "{ ", list, "} ", name, ";\n");
  return share(record);
}

LayoutPointer pointer_layout(const std::string& name, const LayoutPointer& target, Reach reach) {
  return share({.kind = Layout::Kind::pointer,
                .name = name,
                .definition = concat("typedef ", reach.pointer_to(target->name), " ", name, ";\n"),
                .size = sizeof(Value),
                .alignment = sizeof(Value),
                .element = target,
                .reach = reach,
                .holds_pointers = true});
}

}  // namespace trefoil::random
