#pragma once

// What the checks share while they are added to a kernel, all of whose own calls are inlined.

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "lower/check/check.h"
#include "nir/access.h"

namespace trefoil::lower {

// An access that the source has.
struct CheckedAccess {
  MemoryAccess access;
  bool result_is_used = false;
  uint32_t object = CheckSite::any_object;
  nir_if* guard = nullptr;             // That leaves it out if it is bad.
  nir_def* shadow_distance = nullptr;  // If it goes through a pointer that may be private.

  // What any probe for it says.
  CheckSite site(CheckSite::Kind kind) const;
};

class Instrumenter {
 public:
  Instrumenter(nir_shader* shader, const CheckedKernel& kernel);

  nir_builder* builder() { return &builder_; }
  const Checks& checks() const { return kernel_.checks; }
  bool computes_pointers() const { return kernel_.computes_pointers; }
  const CheckCatalog& catalog() const { return catalog_; }
  CheckCatalog finish() &&;

  uint32_t add_source(const char* name, PositionId read);
  uint32_t add_source(uint32_t object, PositionId read);

  // The rest needs this to have been called, once no more variables will go.
  void list_objects();
  uint32_t object_of(const nir_variable* variable) const { return variables_.at(variable); }
  // Of the pointer that the instruction gives, if that is where an object's pointers start.
  std::optional<uint32_t> object_at(nir_instr* instruction) const;
  // That pointer, from the start of the kernel.
  nir_def* pointer_to(uint32_t object);
  nir_def* load_fact(nir_def* object, size_t member, unsigned bit_size);
  // Whether `index` is valid for the access.
  nir_def* is_within_limit(uint32_t object, const IndexedAccess& access, nir_def* index);

  nir_def* probe(CheckSite site, nir_def* first = nullptr, nir_def* second = nullptr);
  nir_def* address_of(const ObjectPlace& place);
  // Has the driver run each work-group on one thread, and no other group meanwhile.
  void run_in_groups();

 private:
  uint32_t add_name(std::string_view name);
  uint32_t add_object(CheckedObject object, std::string_view name, nir_def* pointer);
  void add_variable(nir_variable* variable, CheckedObject::Kind kind);
  std::string stored_name(uint64_t offset) const;
  uint32_t reserve(size_t bytes);

  const CheckedKernel& kernel_;
  nir_builder builder_;
  nir_builder* b = &builder_;
  CheckCatalog catalog_;
  nir_def* work_item_ = nullptr;
  std::vector<nir_def*> pointers_;  // By object.
  std::unordered_map<const nir_variable*, uint32_t> variables_;
  std::map<uint64_t, uint32_t> stored_;
  std::map<std::pair<uint32_t, IndexedAccess>, uint32_t> limits_;
};

// It is at a known offset in a variable that has all its bytes, and that it may change if it does.
bool is_surely_inside(const MemoryAccess& access);
// Those that are reached in some other way than by an access that names them. A pin is none.
std::unordered_set<const nir_variable*> variables_with_pointers(nir_function_impl* function);
// Those in which the library's functions leave their results.
std::unordered_set<const nir_variable*> library_results(nir_function_impl* function);

// Makes one access of the scalar ones that Mesa has made of a vloadn or a vstoren.
void join_vector_accesses(nir_function_impl* function);

// The checks, in the order in which they are added.
void check_barriers(Instrumenter& code);
// Puts each access that may be bad under a branch, and finds its object.
void check_bounds(Instrumenter& code, std::vector<CheckedAccess>& accesses);
void check_uninitialised(Instrumenter& code, const std::vector<CheckedAccess>& accesses);
void check_races(Instrumenter& code, const std::vector<CheckedAccess>& accesses);

}  // namespace trefoil::lower
