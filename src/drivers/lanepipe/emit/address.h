#pragma once

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// Where each lane of an access to global, shared or argument memory points.
class GangAddress {
 public:
  GangAddress(Emitter& emitter, const AccessInfo& access);

  const Shape& shape() const { return lanes_.shape; }
  // The stride of a regular address may be relied on.
  Value* guard() const;
  // The pointer of a regular address in a row's first lane.
  Value* first(unsigned row) const;
  // The same, but into harmless memory if no lane of the row is active.
  Value* safe_first(unsigned row) const;
  // Where any access may go.
  Value* harmless() const;

  // A vector of pointers, in the form that the processor's gather can take where there is one.
  Value* pointers(unsigned part) const;
  // A pointer for each lane. Those of inactive lanes lead to harmless memory.
  ValueList lane_pointers(unsigned part) const;
  bool has_index() const { return indexed_.has_value(); }
  // With an index: how many bytes each lane is beyond the part's first, modulo 2^32.
  Value* distances(unsigned part) const;
  // For Builder::for_each_lane(): a number for each lane, and the pointer that one stands for.
  ValueList numbers() const;
  Value* pointer_from(Value* number) const;

 private:
  // A global address as a base that the lanes share, plus a scaled index.
  struct Indexed {
    llvm::SmallVector<Lanes, 2> bases;
    Lanes index;
    uint64_t scale = 1;
    bool is_signed = true;
  };

  std::optional<Indexed> split(nir_scalar address) const;
  Value* base(unsigned row) const;

  Emitter& emitter_;
  Builder& b;
  Space space_;
  int64_t displacement_;
  Lanes lanes_;
  bool wrap_is_out_of_bounds_ = false;
  std::optional<Indexed> indexed_;
  // In scalar code, an argument that the address is an offset from. LLVM's vectorisers see nothing
  // in a pointer that is made from a number.
  Value* anchor_ = nullptr;
};

}  // namespace trefoil::lanepipe
