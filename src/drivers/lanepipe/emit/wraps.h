#pragma once

#include "drivers/lanepipe/emit/address.h"
#include "drivers/lanepipe/emit/records.h"

namespace trefoil::lanepipe {

// An access to local memory whose lanes may lie in two contiguous runs in each part. Each run is
// read or written as a whole vector, for which the margins of local memory leave room.
class TwoRuns {
 public:
  TwoRuns(Emitter& emitter, const GangAddress& address, const Records& records, unsigned parts);

  // Whether every lane is in one of its part's runs.
  Value* holds() const { return holds_; }
  ValueList load() const;
  void store(const ValueList& words) const;

 private:
  struct Run {
    Value* start;    // Where the part's first lane would be.
    Value* members;  // Its active lanes, as a mask.
  };

  Builder& b;
  const Records& records_;
  llvm::SmallVector<std::array<Run, 2>, 4> runs_;
  Value* holds_;
};

}  // namespace trefoil::lanepipe
