// The shader as a whole, and its control flow.

#include "device/vulkan/spirv.h"

#include <unordered_map>
#include <utility>

#include "device/vulkan/global_memory.h"
#include "device/vulkan/group_operations.h"
#include "device/vulkan/images.h"
#include "device/vulkan/indexed_memory.h"
#include "device/vulkan/writing.h"

namespace trefoil::device::vulkan {
namespace {

void write_float_controls(Writing& writing) {
  const unsigned wanted = writing.shader->info.float_controls_execution_mode;
  const Features& features = writing.features;
  for (const unsigned size : {16U, 32U, 64U}) {
    if (!writing.module.has_float(size)) continue;
    const auto ask = [&](unsigned sizes, SpvCapability capability, SpvExecutionMode mode) {
      if (!(sizes & size)) return;
      writing.module.require(capability, "SPV_KHR_float_controls");
      writing.module.execution_mode(mode, {size});
    };
    if (nir_is_float_control_nan_preserve(wanted, size)) {
      ask(features.keeps_special_values, SpvCapabilitySignedZeroInfNanPreserve,
          SpvExecutionModeSignedZeroInfNanPreserve);
    }
    if (size == 32 && nir_is_denorm_flush_to_zero(wanted, size)) {
      ask(features.flushes_denormals, SpvCapabilityDenormFlushToZero,
          SpvExecutionModeDenormFlushToZero);
    } else {
      ask(features.keeps_denormals, SpvCapabilityDenormPreserve, SpvExecutionModeDenormPreserve);
    }
    // Devices round floats so unasked, and if asked NVIDIA's also divides exactly, which is slow.
    if (size != 32)
      ask(features.rounds_to_even, SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE);
  }
}

class Writer {
 public:
  Writer(nir_shader* shader, const Features& features)
      : function_(nir_shader_get_entrypoint(shader)),
        writing_{shader, features, Module(features.spirv_version), {writing_.module, function_}},
        module_(writing_.module),
        global_(writing_),
        indexed_(writing_),
        images_(writing_),
        groups_(writing_) {}

  Spirv write() {
    const auto& size = writing_.shader->info.workgroup_size;
    module_.execution_mode(SpvExecutionModeLocalSize, {size[0], size[1], size[2]});
    module_.require(SpvCapabilityPhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer");
    const bool has_model = writing_.features.memory_model;
    if (has_model) module_.require(SpvCapabilityVulkanMemoryModel, "SPV_KHR_vulkan_memory_model");
    write_list(&function_->body);
    end_block(SpvOpReturn, {});
    write_float_controls(writing_);
    return {module_.finish(SpvAddressingModelPhysicalStorageBuffer64,
                           has_model ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450),
            images_.descriptors(), groups_.uses_sub_groups()};
  }

 private:
  struct Loop {
    Id next_turn = 0;
    Id end = 0;
  };

  // A phi is a variable. NIR's may have many ways back to a loop's top, and SPIR-V's only one.
  struct Phi {
    Words variables;  // For each component.
    Kind kind;
  };

  void start_block(Id label) {
    end_block(SpvOpBranch, {label});
    module_.statement(SpvOpLabel, {label});
    in_block_ = true;
  }

  void end_block(SpvOp opcode, const Words& operands) {
    if (in_block_) module_.statement(opcode, operands);
    in_block_ = false;
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as NIR's own passes go.
  void write_list(exec_list* list) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) write_block(nir_cf_node_as_block(node));
      if (node->type == nir_cf_node_if) write_if(nir_cf_node_as_if(node));
      if (node->type == nir_cf_node_loop) write_loop(nir_cf_node_as_loop(node));
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void write_if(nir_if* branch) {
    const Id condition = writing_.values.get(branch->condition, Kind::boolean);
    const Id first = module_.new_id(), second = module_.new_id(), end = module_.new_id();
    const bool is_rare = branch->control == nir_selection_control_dont_flatten;
    module_.statement(SpvOpSelectionMerge, {end, is_rare ? SpvSelectionControlDontFlattenMask
                                                         : SpvSelectionControlMaskNone});
    end_block(SpvOpBranchConditional, {condition, first, second});
    start_block(first);
    write_list(&branch->then_list);
    end_block(SpvOpBranch, {end});
    start_block(second);
    write_list(&branch->else_list);
    start_block(end);
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void write_loop(nir_loop* loop) {
    const Id top = module_.new_id();
    const Loop outer = std::exchange(loop_, {module_.new_id(), module_.new_id()});
    start_block(top);
    const bool stays = loop->control == nir_loop_control_dont_unroll;
    module_.statement(SpvOpLoopMerge,
                      {loop_.end, loop_.next_turn,
                       stays ? SpvLoopControlDontUnrollMask : SpvLoopControlMaskNone});
    start_block(module_.new_id());
    write_list(&loop->body);
    start_block(loop_.next_turn);
    end_block(SpvOpBranch, {top});
    start_block(loop_.end);
    loop_ = outer;
  }

  // It is a float only if it is used as nothing else, so that no bit of it can change.
  static Kind kind_of_uses(nir_def* value) {
    nir_foreach_use_including_if(use, value) {
      if (nir_src_is_if(use) || nir_src_parent_instr(use)->type != nir_instr_type_alu) continue;
      const nir_alu_instr* alu = nir_instr_as_alu(nir_src_parent_instr(use));
      const auto index = exec_node_data(nir_alu_src, use, src) - alu->src;
      if (kind_of(nir_op_infos[alu->op].input_types[index]) == Kind::real) return Kind::real;
    }
    return Kind::natural;
  }

  const Phi& phi_of(nir_phi_instr* instruction) {
    Phi& phi = phis_[instruction];
    if (phi.variables.empty()) phi.kind = kind_of_uses(&instruction->def);
    while (phi.variables.size() < instruction->def.num_components) {
      phi.variables.push_back(module_.variable(SpvStorageClassFunction,
                                               module_.type(phi.kind, instruction->def.bit_size)));
    }
    return phi;
  }

  void read_phi(nir_phi_instr* instruction) {
    const auto& [variables, kind] = phi_of(instruction);
    const Id type = module_.type(kind, instruction->def.bit_size);
    for (unsigned index = 0; index < variables.size(); ++index) {
      writing_.values.set({&instruction->def, index},
                          module_.value(SpvOpLoad, type, {variables[index]}), kind);
    }
  }

  void feed_phis(nir_block* block, nir_block* successor) {
    nir_foreach_phi(instruction, successor) {
      const auto& [variables, kind] = phi_of(instruction);
      nir_def* value = nir_phi_get_src_from_block(instruction, block)->src.ssa;
      if (value->parent_instr->type == nir_instr_type_undef) continue;
      for (unsigned index = 0; index < variables.size(); ++index) {
        module_.statement(SpvOpStore,
                          {variables[index], writing_.values.get({value, index}, kind)});
      }
    }
  }

  void write_block(nir_block* block) {
    nir_foreach_instr(instruction, block) write_instruction(instruction);
    for (nir_block* successor : block->successors) {
      if (successor) feed_phis(block, successor);
    }
    if (!nir_block_ends_in_jump(block)) return;
    switch (nir_instr_as_jump(nir_block_last_instr(block))->type) {
      case nir_jump_break: return end_block(SpvOpBranch, {loop_.end});
      case nir_jump_continue: return end_block(SpvOpBranch, {loop_.next_turn});
      default: return end_block(SpvOpReturn, {});
    }
  }

  void write_instruction(nir_instr* instruction) {
    switch (instruction->type) {
      case nir_instr_type_alu: return write_arithmetic(writing_, nir_instr_as_alu(instruction));
      case nir_instr_type_phi: return read_phi(nir_instr_as_phi(instruction));
      case nir_instr_type_tex: return images_.write(nir_instr_as_tex(instruction));
      case nir_instr_type_intrinsic: return write_intrinsic(nir_instr_as_intrinsic(instruction));
      case nir_instr_type_load_const:
      case nir_instr_type_undef:
      case nir_instr_type_jump: return;
      default: refuse("variables and calls");
    }
  }

  void write_intrinsic(nir_intrinsic_instr* intrinsic) {
    if (global_.write(intrinsic) || indexed_.write(intrinsic) || images_.write(intrinsic) ||
        groups_.write(intrinsic)) {
      return;
    }
    refuse(nir_intrinsic_infos[intrinsic->intrinsic].name);
  }

  nir_function_impl* function_;
  Writing writing_;
  Module& module_;
  GlobalMemory global_;
  IndexedMemory indexed_;
  Images images_;
  GroupOperations groups_;
  std::unordered_map<const nir_phi_instr*, Phi> phis_;
  Loop loop_;
  bool in_block_ = true;
};

}  // namespace

Spirv write_spirv(nir_shader* shader, const Features& features) {
  nir_index_ssa_defs(nir_shader_get_entrypoint(shader));
  return Writer(shader, features).write();
}

}  // namespace trefoil::device::vulkan
