// Unlike the shapes, these strides only guide a choice, so they may be wrong at no risk.

#include "drivers/lanepipe/analysis/axes.h"

#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {
namespace {

// What a value gains from one work-item to the next, or nothing where that is no constant.
using Stride = std::optional<uint64_t>;

class AxisCost {
 public:
  AxisCost(nir_function_impl* function, unsigned axis)
      : axis_(axis), index_(function), strides_(index_.size(), 0) {
    for_each_instruction(&function->cf_node, [this](nir_instr* each) { visit(each); });
  }

  double total() const { return total_; }
  // An axis that no address depends on is cheap only because the kernel does not use it.
  bool is_used() const { return used_; }

 private:
  Stride stride(nir_scalar value) const { return strides_[index_(value)]; }

  void visit(nir_instr* instruction) {
    const auto access = access_of(instruction);
    if (access && (access->space == Space::global || access->space == Space::shared)) {
      const Stride address = stride(access->address);
      const bool dense = address && access->is_dense(int64_t(*address));
      used_ |= dense && address != 0U;
      total_ += weight(instruction->block) * (dense ? 1 : 8);
    }
    nir_def* defined = nir_instr_def(instruction);
    for (unsigned component = 0; defined && component < defined->num_components; ++component) {
      const nir_scalar value{defined, component};
      strides_[index_(value)] = nir_scalar_is_alu(value) ? of_arithmetic(value) : of_other(value);
    }
  }

  Stride of_other(nir_scalar value) const {
    nir_instr* instruction = value.def->parent_instr;
    if (instruction->type == nir_instr_type_phi) {
      nir_foreach_phi_src(incoming, nir_instr_as_phi(instruction)) {
        if (const Stride own = stride(source(incoming->src, value.comp)); own != 0U) return own;
      }
    } else if (const auto access = access_of(instruction)) {
      if (stride(access->address) != 0U) return std::nullopt;
    } else if (nir_scalar_is_intrinsic(value)) {
      const nir_intrinsic_op load = nir_scalar_intrinsic_op(value);
      return (load == nir_intrinsic_load_global_invocation_id ||
              load == nir_intrinsic_load_local_invocation_id) &&
             value.comp == axis_;
    }
    return 0;
  }

  Stride of_arithmetic(nir_scalar value) const {
    const nir_op operation = operation_of(value);
    const nir_op_info& info = nir_op_infos[operation];
    if (nir_op_is_vec_or_mov(operation)) return stride(nir_scalar_chase_movs(value));
    uint64_t sum = 0;
    uint64_t factor = 0;
    for (unsigned index = operation == nir_op_bcsel ? 1 : 0; index < info.num_inputs; ++index) {
      if (info.input_sizes[index] > 1) return std::nullopt;
      const nir_scalar input = operand(value, index);
      if (!stride(input)) return std::nullopt;
      sum += *stride(input);
      if (nir_scalar_is_const(input)) factor = nir_scalar_as_uint(input);
    }
    if (sum == 0) return 0;
    switch (operation) {
      case nir_op_ineg: return -sum;
      case nir_op_imul:
      case nir_op_amul: return factor != 0 ? Stride(sum * factor) : std::nullopt;
      case nir_op_ishl: return sum << factor % 64;
      default: break;
    }
    // Sums, clamps, masks, remainders and changes of width mostly keep neighbours together.
    return gives_float(operation) ? std::nullopt : Stride(sum);
  }

  unsigned axis_;
  ScalarIndex index_;
  std::vector<Stride> strides_;
  double total_ = 0;
  bool used_ = false;
};

}  // namespace

uint8_t densest_axis(nir_function_impl* function) {
  nir_index_ssa_defs(function);
  uint8_t best = 0;
  double least = AxisCost(function, 0).total();
  for (uint8_t axis = 1; axis < 3; ++axis) {
    const AxisCost other(function, axis);
    if (other.total() < 0.7 * least && other.is_used()) {
      least = other.total();
      best = axis;
    }
  }
  return best;
}

}  // namespace trefoil::lanepipe
