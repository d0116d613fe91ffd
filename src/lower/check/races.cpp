// The host hears of each access to memory that several work-items can reach.

#include "lower/check/instrumenter.h"
#include "lower/rewrite/rewrites.h"
#include "nir/waiting_loops.h"

namespace trefoil::lower {
namespace {

// Equal values give equal numbers.
nir_def* value_digest(nir_builder* b, nir_def* value) {
  nir_def* digest = nir_channel(b, value, 0);
  for (unsigned index = 1; index < value->num_components; ++index) {
    digest = nir_iadd(b, nir_imul_imm(b, digest, 33), nir_channel(b, value, index));
  }
  return digest;
}

// Work-group functions rely on the order in which the driver runs sub-groups.
bool is_exchange(const nir_variable* object) {
  return object != nullptr && object->name != nullptr && object->name == exchange_name;
}

// Elsewhere `volatile` is rather an attempt to cure a race.
bool may_synchronise_by_volatile(nir_function_impl* function) {
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
    const nir_intrinsic_instr* operation = nir_instr_as_intrinsic(instruction);
    const auto access = MemoryAccess::of(instruction);
    if (access ? access->is_atomic()
               : operation->intrinsic == nir_intrinsic_barrier &&
                     nir_intrinsic_execution_scope(operation) < SCOPE_SUBGROUP) {
      return true;
    }
  }
  nir_metadata_preserve(function, nir_metadata_none);
  return !waiting_loops_of(function).empty();
}

}  // namespace

void check_races(Instrumenter& code, const std::vector<CheckedAccess>& accesses) {
  nir_builder* b = code.builder();
  const bool heeds_volatile = may_synchronise_by_volatile(b->impl);
  for (const CheckedAccess& checked : accesses) {
    const MemoryAccess& access = checked.access;
    CheckSite site = checked.site(CheckSite::Kind::touch);
    if (site.order == CheckSite::Order::is_volatile && !heeds_volatile) {
      site.order = CheckSite::Order::plain;
    }
    if ((!site.local && !site.global) || is_exchange(access.place().object)) continue;
    b->cursor = nir_before_instr(&access.instruction()->instr);
    // Most buffers are only read, but only a launch knows which of its arguments overlap.
    nir_if* branch = nullptr;
    if (!site.local && !site.writes && site.order == CheckSite::Order::plain &&
        site.object != CheckSite::any_object) {
      nir_def* watched =
          code.load_fact(nir_imm_intN_t(b, site.object, 32), offsetof(ObjectFacts, watched), 32);
      branch = nir_push_if(b, nir_ine_imm(b, watched, 0));
    }
    code.probe(site, code.address_of(access.place()),
               access.is_store() ? value_digest(b, access.value()) : nullptr);
    if (branch != nullptr) nir_pop_if(b, branch);
    if (site.local) code.run_in_groups();
  }
}

}  // namespace trefoil::lower
