#pragma once

#include <map>
#include <set>
#include <vector>

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// TREFOIL_DEBUG=shapes. Keeps the *truth* of each value, a number for every work-item that is
// computed and carried with no regard to shapes, and adds code that holds the emitter's own form of
// the value against it. Only active lanes count.
class Audit {
 public:
  explicit Audit(Emitter& emitter);

  // Round the code of each instruction.
  void before(nir_instr* instruction);
  void after(nir_instr* instruction);
  // For a value that may have crossed a barrier since it was checked.
  void check_use(nir_scalar value);
  void copy_to_phi(nir_def* phi, nir_scalar value);

 private:
  void find_crossings(nir_block* block);
  ValueList truth(nir_scalar value);
  ValueList compute(nir_scalar value, const Lanes& claimed);
  const Variable& variable(std::map<size_t, Variable>& among, nir_scalar value, bool crosses);
  void store(const Variable& variable, const ValueList& parts);

  void check(nir_scalar value, const Lanes& claimed, const ValueList& truth, const char* when);
  void check_alignment(nir_scalar value, const Lanes& claimed);
  void check_address(nir_instr* instruction, const AccessInfo& access);
  // `wrong` has a predicate for each part.
  void report(const ValueList& wrong, const nir_instr* instruction, const std::string& claim);

  Emitter& emitter_;
  Builder& b;
  std::vector<ValueList> truths_;
  std::set<size_t> crossing_;  // The values that other regions use.
  std::map<size_t, Variable> carriers_;
  std::map<size_t, Variable> phis_;
};

}  // namespace trefoil::lanepipe
