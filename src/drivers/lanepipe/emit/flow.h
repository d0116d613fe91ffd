#pragma once

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

class MaskVariable {
 public:
  MaskVariable() = default;
  MaskVariable(Builder& b, const Mask& initial);

  explicit operator bool() const { return !parts_.empty(); }

  Mask load(Builder& b) const;
  void store(Builder& b, const Mask& mask) const;

 private:
  llvm::SmallVector<llvm::AllocaInst*, 8> parts_;
};

// Turns structured control flow into branches and masks, for a set of work-items that move
// together. What all of them decide alike stays a branch. Otherwise each side runs under a mask,
// unless nobody takes it, and a loop runs until its last work-item has left.
class Flow {
 public:
  Flow(Emitter& emitter, Varies divergence)
      : emitter_(emitter), b(emitter.b), divergence_(divergence) {}
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  virtual ~Flow() = default;

  void emit(nir_cf_node* first, nir_cf_node* last, const Mask& mask) {
    emit(first, last, mask, {});
  }

 protected:
  struct Loop {
    BasicBlock* latch;
    BasicBlock* exit;
    MaskVariable live;     // Who has not left. Only in a loop whose jumps diverge.
    MaskVariable running;  // Who has not ended this turn either. Only if a `continue` diverges.
  };

  struct Scope {
    Loop* loop = nullptr;
    BasicBlock* deserted = nullptr;  // Where to go once all of this scope's work-items have jumped.
    bool divergent = false;          // Others of the loop's work-items wait outside this scope.
  };

  // Whether this flow handles the `if` or loop itself. The rest goes to run().
  virtual bool owns(const nir_cf_node* node) const = 0;
  // Emits nodes that begin and end with a block, less the last block's jump.
  virtual void run(nir_cf_node* first, nir_cf_node* last, const Mask& mask) = 0;
  virtual Mask full_mask() = 0;
  virtual Value* any(const Mask& mask) = 0;
  virtual Value* uniform_condition(const nir_if* branch) = 0;
  // Those of `mask`, which is never empty here, that take the first side.
  virtual Mask takers(const nir_if* branch, const Mask& mask) = 0;
  // Whether a side costs less to run for nobody than to test for that.
  virtual bool is_trivial(exec_list* /*side*/) const { return false; }

  // Returns the mask after the `if`.
  virtual Mask emit_if(nir_if* branch, const Mask& mask, const Scope& scope);
  virtual void emit_loop(nir_loop* loop, const Mask& mask);

  Mask emit(exec_list* list, const Mask& mask, const Scope& scope);
  Mask emit_uniform_if(nir_if* branch, Value* condition, const Mask& mask, const Scope& scope);
  void emit_loop(nir_loop* loop, const Mask& mask, Exits exits);
  bool diverges(const nir_if* branch) const;
  bool diverges(Exits exits) const { return ((exits.breaks | exits.continues) & divergence_) != 0; }

  Emitter& emitter_;
  Builder& b;

 private:
  Mask emit(nir_cf_node* first, nir_cf_node* last, Mask mask, const Scope& scope);
  Mask emit_divergent_if(nir_if* branch, Mask mask, const Scope& scope);
  void emit_side(exec_list* side, const Mask& mask, const Scope& scope);
  void emit_jump(const nir_jump_instr* jump, const Mask& mask, const Scope& scope);
  Mask after_jumps(nir_if* branch, const Mask& mask, const Scope& scope);
  Mask without(const Mask& mask, const Mask& some);

  Varies divergence_;
};

}  // namespace trefoil::lanepipe
