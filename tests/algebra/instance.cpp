#include "algebra/instance.h"

#include <algorithm>
#include <array>

namespace trefoil::test {
namespace {

bool takes_booleans(nir_op op) {
  return op == nir_op_iand || op == nir_op_ior || op == nir_op_ixor || op == nir_op_inot ||
         op == nir_op_ieq || op == nir_op_ine || op == nir_op_bcsel ||
         std::string_view(nir_op_infos[op].name).find("_i") == 4;  // ball_iequal, bany_inequal
}

class Instance {
 public:
  Instance(Sketch& sketch, const Rule& rule, Random& random, Values values)
      : sketch_(sketch), b_(&sketch.b), rule_(rule), random_(random), values_(values) {
    // A pattern says these of a variable at only one of its places.
    for (const nir_search_value_union* node : rule.pattern()) {
      if (node->value.type != nir_search_value_variable) continue;
      Variable& variable = variables_.at(node->variable.variable);
      variable.is_constant |= node->variable.is_constant;
      variable.has_condition |= node->variable.cond_index >= 0;
      variable.is_boolean |= node->variable.type == nir_type_bool;
    }
  }

  bool draw_whole() {
    const nir_search_value_union& root = rule_.value(rule_.search);
    const nir_op_info& info = info_of(root.expression);
    unsigned bit_size = known_size(root);
    if (bit_size == 0) bit_size = any_size(info.output_type);
    nir_def* value = expression(root.expression, bit_size, 1);
    if (value == nullptr) return false;
    sketch_.set_result(root.expression.cond_index < 0 ? value : consume(value));
    return true;
  }

 private:
  struct Variable {
    bool is_constant = false;
    bool has_condition = false;
    bool is_boolean = false;
    unsigned bit_size = 0;
    nir_def* value = nullptr;
  };

  unsigned any_size(nir_alu_type type) {
    return is_float(type) ? random_.among({16, 32, 32, 64}) : random_.among({1, 8, 16, 32, 32, 64});
  }

  // Zero if it is still open. A negative size in a pattern means that of a variable.
  unsigned known_size(const nir_search_value_union& node) const {
    const int size = node.value.bit_size;
    return size < 0 ? variables_.at(-size - 1).bit_size : size;
  }

  // Some rules hold only for a result that is used in a certain way.
  nir_def* consume(nir_def* value) {
    const unsigned size = value->bit_size;
    const bool as_float = size >= 16 && rule_.has_floats();
    switch (random_.below(4)) {
      case 0: return size >= 16 ? nir_fneg(b_, value) : value;
      case 1: return as_float ? nir_fadd(b_, value, sketch_.input(true, size)) : value;
      case 2: return as_float || size < 16 ? value : nir_u2uN(b_, value, random_.among({8, 16}));
      default: return value;
    }
  }

  nir_def* operand(const nir_search_value_union& node, nir_alu_type type, unsigned bit_size,
                   unsigned components) {
    if (const unsigned size = known_size(node); size != 0 && size != bit_size) return nullptr;
    if (node.value.bit_size < 0) variables_.at(-node.value.bit_size - 1).bit_size = bit_size;
    if (is_float(type) && bit_size < 16) return nullptr;
    if (node.value.type == nir_search_value_expression) {
      return expression(node.expression, bit_size, components);
    }
    if (node.value.type == nir_search_value_constant) {
      return literal(node.constant, bit_size, components);
    }
    Variable& variable = variables_.at(node.variable.variable);
    if (variable.value == nullptr) variable.value = stand_in(variable, type, bit_size, components);
    const nir_def& value = *variable.value;
    return value.bit_size == bit_size && value.num_components >= components ? variable.value
                                                                            : nullptr;
  }

  nir_def* literal(const nir_search_constant& constant, unsigned bit_size, unsigned components) {
    std::array<nir_const_value, NIR_MAX_VEC_COMPONENTS> numbers{};
    if (constant.type == nir_type_float) {
      if (bit_size < 16) return nullptr;
      // The other zero is equal to this one, so a careless matcher takes it.
      const bool negated = constant.data.d == 0 && random_.one_in(4);
      numbers.fill(nir_const_value_for_float((negated ? -1 : 1) * constant.data.d, bit_size));
    } else {
      numbers.fill(nir_const_value_for_raw_uint(constant.data.u & u_uintN_max(bit_size), bit_size));
    }
    return nir_build_imm(b_, components, bit_size, numbers.data());
  }

  nir_def* stand_in(const Variable& variable, nir_alu_type type, unsigned bit_size,
                    unsigned components) {
    // A select or a move has integer operands, whatever they hold.
    const bool as_float =
        bit_size >= 16 && (is_float(type) || (rule_.has_floats() && type == nir_type_uint &&
                                              (values_ == Values::tame || random_.one_in(2))));
    if (variable.is_boolean ||
        (nir_alu_type_get_base_type(type) == nir_type_bool && bit_size > 1)) {
      nir_def* truth = nir_ine_imm(b_, sketch_.input(false, 8, components), 0);
      if (bit_size == 64) return nir_ineg(b_, nir_b2i64(b_, truth));
      return nir_b2bN(b_, truth, bit_size);
    }
    if (variable.is_constant || (variable.has_condition && random_.one_in(3))) {
      return sketch_.constant(random_, values_, as_float, bit_size, components);
    }
    if (variable.has_condition && components == 1) {
      if (as_float) return sketch_.float_expression(random_, values_, bit_size, random_.below(3));
      if (bit_size > 1 && random_.one_in(2)) {
        nir_def* first = sketch_.constant(random_, values_, false, bit_size);
        nir_def* second = sketch_.constant(random_, values_, false, bit_size);
        return nir_bcsel(b_, sketch_.input(false, 1), first, second);
      }
    }
    return sketch_.input(as_float, bit_size, components);
  }

  // The size of the operands for which the operation has none of its own.
  unsigned open_size(const nir_search_expression& pattern, nir_op op, unsigned result_size) {
    const nir_op_info& info = nir_op_infos[op];
    if (nir_alu_type_get_type_size(info.output_type) == 0) return result_size;
    for (unsigned index = 0; index < info.num_inputs; ++index) {
      const unsigned size = known_size(rule_.value(pattern.srcs[index]));
      if (size != 0 && nir_alu_type_get_type_size(info.input_types[index]) == 0) return size;
    }
    return any_size(info.input_types[0]);
  }

  nir_def* expression(const nir_search_expression& pattern, unsigned bit_size,
                      unsigned components) {
    const nir_op op = operation_of(pattern, bit_size);
    if (op == nir_num_opcodes) return nullptr;
    const nir_op_info& info = nir_op_infos[op];
    const unsigned own_size = nir_alu_type_get_type_size(info.output_type);
    if ((own_size != 0 && own_size != bit_size) || (is_float(info.output_type) && bit_size < 16) ||
        (info.output_size != 0 && info.output_size < components)) {
      return nullptr;
    }

    nir_alu_instr* alu = nir_alu_instr_create(b_->shader, op);
    const unsigned open = open_size(pattern, op, bit_size);
    for (unsigned index = 0; index < info.num_inputs; ++index) {
      const nir_search_value_union& source = rule_.value(pattern.srcs[index]);
      const nir_alu_type type = info.input_types[index];
      const unsigned size = nir_alu_type_get_type_size(type);
      if (size == 0 && open == 1 && source.value.bit_size != 1 && !takes_booleans(op) &&
          nir_alu_type_get_base_type(type) != nir_type_bool) {
        return nullptr;
      }
      nir_def* value = operand(source, type, size != 0 ? size : open,
                               info.input_sizes[index] != 0 ? info.input_sizes[index] : components);
      if (value == nullptr) return nullptr;
      alu->src[index].src = nir_src_for_ssa(value);
      if (source.value.type == nir_search_value_expression && source.expression.swizzle_y) {
        alu->src[index].swizzle[0] = 1;
      }
    }
    nir_def_init(&alu->instr, &alu->def, info.output_size != 0 ? info.output_size : components,
                 bit_size);
    alu->exact = b_->exact;
    alu->fp_fast_math = b_->fp_fast_math;
    alu->no_signed_wrap = op == nir_op_imul && pattern.cond_index >= 0 && random_.one_in(2);
    nir_builder_instr_insert(b_, &alu->instr);
    return &alu->def;
  }

  Sketch& sketch_;
  nir_builder* b_;
  const Rule& rule_;
  Random& random_;
  Values values_;
  std::array<Variable, NIR_SEARCH_MAX_VARIABLES> variables_;
};

}  // namespace

bool draw_instance(Sketch& sketch, const Rule& rule, Random& random, Values values) {
  return Instance(sketch, rule, random, values).draw_whole();
}

}  // namespace trefoil::test
