#include "drivers/lanepipe/runtime/contest.h"

#include <utility>

namespace trefoil::lanepipe {
namespace {

// Two plans that are alike give such a score once in a hundred contests.
constexpr unsigned wins_needed = 13;
constexpr unsigned losses_allowed = 3;
constexpr double worthwhile = 0.97;
// One that is this far ahead in every pair needs fewer.
constexpr double far_ahead = 0.75;

}  // namespace

std::optional<bool> Contest::record(double time) {
  if (!first_) {
    first_ = time;
    return std::nullopt;
  }
  const double rival = rival_first_ ? *first_ : time;
  const double champion = rival_first_ ? time : *first_;
  first_.reset();
  rival_first_ = std::bernoulli_distribution()(random_);
  rivals_total_ += rival;
  champions_total_ += champion;
  ++(rival < champion ? wins_ : losses_);

  if (losses_ > losses_allowed || (wins_ == 0 && losses_ > 1 && ratio() * far_ahead > 1))
    return false;
  if (losses_ == 0 && wins_ > wins_needed / 2 && ratio() < far_ahead) return true;
  if (wins_ < wins_needed) return std::nullopt;
  return ratio() < worthwhile;
}

}  // namespace trefoil::lanepipe
