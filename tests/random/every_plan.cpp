#include "random/every_plan.h"

#include "util/concat.h"

namespace trefoil::random {

Checker& EveryPlan::checker(unsigned plan) {
  if (plan == checkers_.size()) checkers_.emplace_back(limit_, build_options_, plan);
  return checkers_[plan];
}

Verdict EveryPlan::check(const Recipe& recipe) {
  unsigned count = 0;
  for (unsigned plan = 0; plan <= count; ++plan) {
    const Verdict verdict = checker(plan).check(recipe);
    ++runs_;
    if (verdict.kind != Verdict::right) {
      return {verdict.kind, concat("with TREFOIL_TUNE=", plan, ", ", verdict.detail)};
    }
    if (plan == 0) count = std::stoul(verdict.detail);
  }
  return {Verdict::right};
}

}  // namespace trefoil::random
