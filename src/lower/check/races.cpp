// The host hears of each access to memory that several work-items can reach.

#include "lower/check/instrumenter.h"
#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {
namespace {

// Equal values give equal numbers.
nir_def* digest_of(nir_builder* b, nir_def* value) {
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

}  // namespace

void check_races(Instrumenter& code, const std::vector<CheckedAccess>& accesses) {
  nir_builder* b = code.builder();
  for (const CheckedAccess& checked : accesses) {
    const MemoryAccess& access = checked.access;
    const CheckSite site = checked.site(CheckSite::Kind::touch);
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
               access.is_store() ? digest_of(b, access.value()) : nullptr);
    if (branch != nullptr) nir_pop_if(b, branch);
    if (site.local) code.run_in_groups();
  }
}

}  // namespace trefoil::lower
