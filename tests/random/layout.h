#pragma once

#include <memory>
#include <vector>

#include "random/bytes.h"

namespace trefoil::random {

enum class Space { private_, global, local, constant, generic };

struct Layout;
using LayoutPointer = std::shared_ptr<const Layout>;

// What each value of a pointer type is sure to have: an aligned target, with so many bytes of the
// same object before its address and from there on.
struct Reach {
  Space space;
  bool writable;
  size_t before, after;

  // Such as "global const int*".
  std::string pointer_to(const std::string& target) const;
};

// Any type that an object may have. Each has a one-word name, so declarations need no care.
struct Layout {
  enum class Kind { scalar, vector, array, struct_, union_, pointer };
  struct Member {
    LayoutPointer layout;
    size_t offset;
  };

  Kind kind;
  std::string name;
  std::string definition;  // Its typedef, if it needs one.
  size_t size, alignment;
  Type type;              // Of a scalar, or of a vector's lanes.
  int count = 1;          // Of lanes or elements.
  LayoutPointer element;  // Of an array, or a pointer's target.
  std::vector<Member> members;
  Reach reach;
  bool holds_pointers = false;
  std::vector<bool> is_padding;  // For each byte.

  bool is_record() const { return kind == Kind::struct_ || kind == Kind::union_; }
  // What is left of a value once it has been assigned.
  Bytes without_padding(Bytes value) const;
};

LayoutPointer scalar_layout(Type type);
LayoutPointer vector_layout(Type type, int count);
LayoutPointer array_layout(const std::string& name, const LayoutPointer& element, int count);
LayoutPointer record_layout(const std::string& name, Layout::Kind kind, bool packed,
                            const std::vector<LayoutPointer>& members);
LayoutPointer pointer_layout(const std::string& name, const LayoutPointer& target, Reach reach);

inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace trefoil::random
