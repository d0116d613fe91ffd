#include "program/symbols.h"

#include "program/archive.h"
#include "program/binary_fields.h"

namespace trefoil::compiler {

std::string encode_units(const std::vector<Unit>& units) { return encode(units); }

std::vector<Unit> decode_units(const std::string& symbol_table) {
  auto units = decode<std::vector<Unit>>(symbol_table);
  if (units.empty()) throw BadInput("the symbol table is empty");
  for (const Unit& unit : units) {
    for (const Symbol& symbol : unit.symbols) {
      for (const Reference& reference : symbol.references) {
        if (reference.symbol >= unit.symbols.size()) throw BadInput("a reference has no symbol");
      }
    }
  }
  return units;
}

}  // namespace trefoil::compiler
