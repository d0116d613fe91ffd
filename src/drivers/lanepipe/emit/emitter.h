#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "drivers/lanepipe/analysis/regions.h"
#include "drivers/lanepipe/emit/variable.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

class Audit;
class ProgramEmitter;

// The state of one function while its code is made: where its values are, and which gang is meant.
class Emitter {
 public:
  Emitter(ProgramEmitter& program, nir_function_impl* source, llvm::Function* function,
          const Gang& gang, const Packs& packs, std::vector<Shape> parameter_shapes = {});
  ~Emitter();
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  ProgramEmitter& program;
  const Variant& variant;
  nir_function_impl* const source;
  Builder b;
  const Shapes shapes;
  const Layouts layouts;
  const Regions regions;
  std::unique_ptr<Audit> audit;  // Null unless the variant is audited.

  // Of the current gang.
  std::array<Value*, 3> position{};
  Value* scratch = nullptr;
  Value* gang_index = nullptr;  // Within the work-group.
  Mask mask;
  // Where the gang can be given up, for other code to run from its start. Null once that would
  // repeat an effect.
  BasicBlock* restart = nullptr;

  std::vector<Components> parameters;
  unsigned gangs_in_group = 1;
  uint32_t carried_bytes = 0;
  Value* probe_lanes = nullptr;  // One ProbeLanes serves all probes.

  // Begins a region, for the current gang. Values from elsewhere are fetched at this point.
  void enter_region(unsigned region);
  // Emits a block, with the copies to the phis after it but not its jump. With `uniform_only`, it
  // leaves out what differs between work-items.
  void emit_block(nir_block* block, bool uniform_only = false);
  // Call before the control flow that leads to the phis of `block`.
  void forget_phis(nir_block* block);
  // Whether the copy to the phi is left out. Each lane comes by one way only, so those that bring
  // zero need no blend if all start with it.
  bool brings_zero(nir_def* phi, nir_block* way) const;

  Lanes get(nir_scalar value);
  Lanes get(const nir_src& used, unsigned component = 0);
  Components get(const Scalars& values);
  // Defines `value` and those that share its registers.
  void define(nir_scalar value, llvm::ArrayRef<Lanes> members);
  // What a phi gets on a way that gives it no value. It has the phi's shape.
  Lanes undefined(nir_scalar phi);
  // Whether the value is made in the current region.
  bool is_at_hand(nir_scalar value) const { return regions.of(value) == region_; }
  // Whether get() can give the operands of `value` too.
  bool sees_operands(nir_scalar value) const;
  Type* type_of(nir_scalar value);
  Variable make_variable(const Shape& shape, Type* element, bool across_regions,
                         const std::optional<Layout>& layout = {});
  // Whether the value is a phi of the group's control flow.
  bool is_group_phi(nir_scalar value) const;

  Value* frame() const { return b.GetInsertBlock()->getParent()->getArg(0); }
  Value* frame_field(size_t offset, Type* type);
  // Where offsets in a space other than the global one start.
  Value* base_of(Space space);

  // The lanes whose first coordinate is less than `end`, in a gang of one column.
  Mask lanes_before(Value* end);

  // Runs `quick` if `guard` holds. Else the gang is given up if it can be, or `general` runs.
  ValueList guess(Value* guard, Builder::Path quick, Builder::Path general, Builder::Odds odds);

 private:
  void emit(nir_instr* instruction);
  void copy_to_phis(nir_block* block, bool uniform_only);
  Components fetch(nir_scalar value);
  Lanes ambient(nir_scalar value);
  bool leads(const nir_instr* instruction) const;
  const Variable& phi_variable(nir_def* phi);
  const Variable& carrier(nir_scalar value);

  std::vector<BITSET_WORD> floats_;
  std::vector<Lanes> values_;
  std::map<size_t, Lanes> fetched_;
  std::map<const nir_def*, Variable> phis_;
  std::map<size_t, Variable> carriers_;
  unsigned region_ = 0;
  BasicBlock* region_entry_ = nullptr;
};

Lanes emit_alu(Emitter& emitter, const nir_alu_instr* alu);
Components emit_pack(Emitter& emitter, const Pack& pack);
void emit_memory(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_crosswise(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_scratch(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_atomic(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_probe(Emitter& emitter, nir_intrinsic_instr* probe);
void emit_subgroup(Emitter& emitter, nir_intrinsic_instr* intrinsic);
// The nodes from `first` to `last` of one list, for the current gang and mask.
void emit_gang_flow(Emitter& emitter, nir_cf_node* first, nir_cf_node* last);
// A whole kernel, for a work-group.
void emit_group_flow(Emitter& emitter);

// Lets LLVM know that nothing writes there during the launch.
llvm::Instruction* mark_invariant(llvm::Instruction* load);
// Lets LLVM know which accesses cannot touch each other.
void label_access(llvm::Instruction* instruction, const AccessInfo& access);

// Throws, naming the instruction.
[[noreturn]] void refuse(const nir_instr* instruction);

}  // namespace trefoil::lanepipe
