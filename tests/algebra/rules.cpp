#include "algebra/rules.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <sstream>
#include <utility>

#include "algebra/sketch.h"

namespace {
const nir_algebraic_table* last_table = nullptr;
}

// The linker's --wrap gives these their meaning.
extern "C" {
bool __real_nir_algebraic_impl(nir_function_impl*, const bool*, const nir_algebraic_table*);
bool __wrap_nir_algebraic_impl(nir_function_impl* function, const bool* conditions,
                               const nir_algebraic_table* table) {
  last_table = table;
  return __real_nir_algebraic_impl(function, conditions, table);
}
}

namespace trefoil::test {
namespace {

constexpr unsigned end_of_list = ~0U;

std::span<const uint16_t> sources_of(const nir_search_value_union& node) {
  if (node.value.type != nir_search_value_expression) return {};
  return {node.expression.srcs, info_of(node.expression).num_inputs};
}

std::vector<const nir_search_value_union*> nodes_under(const Rule& rule, uint16_t root) {
  std::vector nodes{&rule.value(root)};
  for (size_t index = 0; index < nodes.size(); ++index) {
    for (const uint16_t source : sources_of(*nodes[index])) nodes.push_back(&rule.value(source));
  }
  return nodes;
}

bool is_float_operation(const nir_search_value_union* node) {
  if (node->value.type != nir_search_value_expression) return false;
  const nir_op_info& info = info_of(node->expression);
  return is_float(info.output_type) || is_float(info.input_types[0]);
}

void print(std::ostream& out, const Rule& rule, uint16_t index) {
  const nir_search_value_union& node = rule.value(index);
  if (node.value.type == nir_search_value_variable) {
    out << (node.variable.is_constant ? "#" : "") << char('a' + node.variable.variable)
        << (node.variable.cond_index < 0 ? "" : "?");
  } else if (node.value.type == nir_search_value_expression) {
    const std::string_view name = info_of(node.expression).name;
    const bool unsized = node.expression.opcode > nir_last_opcode;
    out << (node.expression.inexact ? "~" : "") << (unsized ? name.substr(0, 3) : name);
    const char* separator = "(";
    for (const uint16_t source : sources_of(node)) {
      print(out << std::exchange(separator, ", "), rule, source);
    }
    out << ')';
  } else if (node.constant.type == nir_type_float) {
    out << node.constant.data.d;
  } else {
    out << node.constant.data.i;
  }
}

// The states of the matcher's automaton are numbered from zero, and its transitions name them all.
unsigned count_states(const nir_algebraic_table& table) {
  unsigned highest = CONST_STATE;
  for (unsigned op = 0; op < nir_num_search_ops; ++op) {
    const per_op_table& transitions = table.pass_op_table[op];
    size_t count = 1;
    for (unsigned input = 0; input < info_of({.opcode = uint16_t(op)}).num_inputs; ++input) {
      count *= transitions.num_filtered_states;
    }
    for (const unsigned state : std::span(transitions.table, count)) {
      highest = std::max(highest, state);
    }
  }
  return highest + 1;
}

}  // namespace

nir_op operation_of(const nir_search_expression& expression, unsigned bit_size) {
  if (expression.opcode <= nir_last_opcode) return nir_op(expression.opcode);
  static const auto conversions = [] {
    std::vector<std::vector<nir_op>> found(nir_num_search_ops);
    for (unsigned op = 0; op < nir_num_opcodes; ++op) {
      found.at(nir_search_op_for_nir_op(nir_op(op))).push_back(nir_op(op));
    }
    return found;
  }();
  for (const nir_op op : conversions.at(expression.opcode)) {
    if (nir_alu_type_get_type_size(nir_op_infos[op].output_type) == bit_size) return op;
  }
  return nir_op(nir_num_opcodes);
}

const nir_op_info& info_of(const nir_search_expression& expression) {
  return nir_op_infos[operation_of(expression, 32)];
}

std::vector<const nir_search_value_union*> Rule::pattern() const {
  return nodes_under(*this, search);
}

bool Rule::has_floats() const { return std::ranges::any_of(pattern(), is_float_operation); }

std::string Rule::text() const {
  std::ostringstream out;
  print(out, *this, search);
  print(out << " => ", *this, replace);
  return out.str();
}

bool Rule::apply(nir_shader* shader) const {
  // With no transitions every instruction stays in the first state, whose list is this rule.
  static const std::array<per_op_table, nir_num_search_ops> no_transitions{};
  const std::array<transform, 2> list{{{search, replace, 0}, {0, 0, end_of_list}}};
  const uint16_t start = 0;
  nir_algebraic_table alone = *table;
  alone.transforms = list.data();
  alone.transform_offsets = &start;
  alone.pass_op_table = no_transitions.data();
  const bool wanted = true;
  return __real_nir_algebraic_impl(nir_shader_get_entrypoint(shader), &wanted, &alone);
}

std::vector<Rule> rules_of(Pass pass) {
  last_table = nullptr;
  pass(Sketch().shader());
  const nir_algebraic_table* table = last_table;
  if (table == nullptr) return {};

  std::vector<Rule> rules;
  std::set<std::tuple<uint16_t, uint16_t, bool>> seen;
  for (const uint16_t start : std::span(table->transform_offsets, count_states(*table))) {
    for (const transform* next = &table->transforms[start]; next->condition_offset != end_of_list;
         ++next) {
      const Rule rule{table, next->search, next->replace, next->condition_offset != 0};
      if (seen.emplace(rule.search, rule.replace, rule.is_optional).second) rules.push_back(rule);
    }
  }
  return rules;
}

}  // namespace trefoil::test
