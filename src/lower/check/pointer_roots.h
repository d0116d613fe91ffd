#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "lower/check/instrumenter.h"

namespace trefoil::lower {

// Which object each pointer was made from. That is the one that its accesses must stay in, whatever
// else lies where they lead.
class PointerRoots {
 public:
  // As values: an object's number, and the pointer that the kernel has to it.
  struct Root {
    nir_def* object = nullptr;
    nir_def* pointer = nullptr;
  };

  explicit PointerRoots(Instrumenter& code);

  std::optional<uint32_t> only_object(const nir_def* address) const;
  // For an address that is in one of several objects, as the way through the kernel decides.
  std::optional<Root> chosen_root(nir_def* address) const;
  // For any other: the pointer that came from memory, before anything was added to it.
  nir_def* loaded_pointer(nir_def* address) const;

 private:
  struct Origin {
    enum class Kind : uint8_t {
      unseen,
      null,
      number,  // A product or the like, which is no pointer.
      loaded,  // A number or a pointer.
      pointer,
      mixed,  // Made from pointers in some other way.
    };

    Kind kind = Kind::unseen;
    uint32_t object = CheckSite::any_object;

    bool operator==(const Origin&) const = default;
  };

  static Origin either(Origin first, Origin second);
  static Origin sum(Origin first, Origin second);
  static Origin difference(Origin first, Origin second);
  Origin of(const nir_def* value) const;
  Origin evaluate(const nir_alu_instr* alu) const;
  Origin evaluate(nir_instr* instruction) const;
  Root root_of(nir_def* value) const;
  Root build_root(nir_instr* instruction);

  Instrumenter& code_;
  nir_builder* b;
  std::unordered_map<const nir_def*, Origin> origins_;
  std::unordered_map<const nir_def*, Root> roots_;
};

}  // namespace trefoil::lower
