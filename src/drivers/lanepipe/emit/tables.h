#pragma once

#include "drivers/lanepipe/analysis/tables.h"
#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// As table_of(), if the values that the table is made of can be had here.
std::optional<Table> table_at_hand(const Emitter& emitter, const nir_instr* instruction);

// A load from a table in global or shared memory.
class TableLookup {
 public:
  TableLookup(Emitter& emitter, const AccessInfo& access, const Table& table);

  // Whether all of the table may be read. The range of an index does not prove that.
  Value* is_readable() const;
  // A vector of integers for each part.
  ValueList load(unsigned parts) const;

 private:
  Value* piece(unsigned index) const;
  Value* select(Value* words, unsigned first, unsigned count) const;

  Emitter& emitter_;
  Builder& b;
  const AccessInfo& access_;
  Table table_;
  Value* start_;
};

}  // namespace trefoil::lanepipe
