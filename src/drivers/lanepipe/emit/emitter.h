#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "drivers/lanepipe/analysis/regions.h"
#include "drivers/lanepipe/emit/lanes.h"
#include "drivers/lanepipe/instructions.h"

namespace trefoil::lanepipe {

class Audit;
class ProgramEmitter;

// The state of one function while its code is made: where its values are, and which gang is meant.
class Emitter {
 public:
  Emitter(ProgramEmitter& program, nir_function_impl* source, llvm::Function* function,
          const Gang& gang, std::vector<Shape> parameter_shapes = {});
  ~Emitter();
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  ProgramEmitter& program;
  const Variant& variant;
  nir_function_impl* const source;
  Builder b;
  const Shapes shapes;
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

  std::vector<llvm::SmallVector<Lanes, 1>> parameters;
  unsigned gangs_in_group = 1;
  uint32_t carried_bytes = 0;

  // Begins a region, for the current gang. Values from elsewhere are fetched at this point.
  void enter_region(unsigned region);
  // Emits a block, with the copies to the phis after it but not its jump. With `uniform_only`, it
  // leaves out what differs between work-items.
  void emit_block(nir_block* block, bool uniform_only = false);
  // Call before the control flow that leads to the phis of `block`.
  void forget_phis(nir_block* block);

  Lanes get(nir_scalar value);
  Lanes get(const nir_src& used, unsigned component = 0);
  void define(nir_scalar value, const Lanes& lanes);
  // What a phi gets on a way that gives it no value. It has the phi's shape.
  Lanes undefined(nir_scalar phi);
  // Whether the value is made in the current region.
  bool is_at_hand(nir_scalar value) const { return regions.of(value) == region_; }
  // Whether get() can give the operands of `value` too.
  bool sees_operands(nir_scalar value) const;
  Type* type_of(nir_scalar value);
  Variable make_variable(const Shape& shape, Type* element, bool across_regions);
  // Whether the value is a phi of the group's control flow.
  bool is_group_phi(nir_scalar value) const;

  Value* frame() const { return b.GetInsertBlock()->getParent()->getArg(0); }
  Value* frame_field(size_t offset, Type* type);
  // Where offsets in a space other than the global one start.
  Value* base_of(Space space);

  // The lanes whose first coordinate is less than `end`, in a gang of one column.
  Mask lanes_before(Value* end);

  // Runs `quick` if `guard` holds. Else the gang is given up if it can be, or `general` runs.
  ValueList guess(Value* guard, Builder::Path quick, Builder::Path general);

 private:
  void emit(nir_instr* instruction);
  void copy_to_phis(nir_block* block, bool uniform_only);
  Lanes fetch(nir_scalar value);
  Lanes ambient(nir_scalar value);
  const Variable& phi_variable(nir_def* phi);
  const Variable& carrier(nir_scalar value);

  std::vector<BITSET_WORD> floats_;
  std::vector<Lanes> values_;
  std::map<size_t, Lanes> fetched_;
  std::map<const nir_def*, Variable> phis_;
  std::map<size_t, Variable> carriers_;
  std::set<const nir_instr*> elementwise_;  // In the current block.
  unsigned region_ = 0;
  BasicBlock* region_entry_ = nullptr;
};

Lanes emit_alu(Emitter& emitter, const nir_alu_instr* alu);
void emit_memory(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_elementwise(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_crosswise(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_scratch(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_atomic(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access);
void emit_subgroup(Emitter& emitter, nir_intrinsic_instr* intrinsic);
// The nodes from `first` to `last` of one list, for the current gang and mask.
void emit_gang_flow(Emitter& emitter, nir_cf_node* first, nir_cf_node* last);
// A whole kernel, for a work-group.
void emit_group_flow(Emitter& emitter);

// Lets LLVM know which accesses cannot touch each other.
void label_access(llvm::Instruction* instruction, const AccessInfo& access);

// Throws, naming the instruction.
[[noreturn]] void refuse(const nir_instr* instruction);

}  // namespace trefoil::lanepipe
