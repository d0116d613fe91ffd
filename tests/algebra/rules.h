#pragma once

// Mesa's algebraic rules, read from the tables that are linked into the driver.

#include <string>
#include <vector>

#include "compiler/nir/nir.h"
#include "util/u_dynarray.h"

// nir_search.h includes a header that is no valid C++, and that it does not need.
#define _NIR_WORKLIST_
extern "C" {
#include "compiler/nir/nir_search.h"
}

namespace trefoil::test {

struct Rule {
  const nir_algebraic_table* table;
  uint16_t search;
  uint16_t replace;
  bool is_optional;  // It runs only for drivers that ask for it.

  const nir_search_value_union& value(uint16_t index) const { return table->values[index]; }
  // Every node of the left side, the root first.
  std::vector<const nir_search_value_union*> pattern() const;
  bool has_floats() const;
  std::string text() const;

  // Runs Mesa's matcher with this rule alone, as for a driver that asks for it.
  bool apply(nir_shader* shader) const;
};

using Pass = bool (*)(nir_shader*);
std::vector<Rule> rules_of(Pass pass);

// A pattern may name a conversion without its size. This gives nir_num_opcodes if there is none
// of that size.
nir_op operation_of(const nir_search_expression& expression, unsigned bit_size);
// For what does not depend on the size.
const nir_op_info& info_of(const nir_search_expression& expression);

}  // namespace trefoil::test
