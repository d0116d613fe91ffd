#pragma once

#include <optional>
#include <random>

namespace trefoil::lanepipe {

// Tells which of two plans is faster, from pieces of real work that need not be alike. The pieces
// go in pairs, one for each plan in random order, and the rival must win nearly every pair.
class Contest {
 public:
  // For the next piece.
  bool is_rivals_turn() const { return rival_first_ != first_.has_value(); }

  // Notes the time for each work-item. Once that decides the contest, says whether the rival has
  // won.
  std::optional<bool> record(double time);

  // Of the rival's time to the other's, so far.
  double ratio() const { return rivals_total_ / champions_total_; }

 private:
  std::minstd_rand random_;
  bool rival_first_ = true;
  std::optional<double> first_;
  unsigned wins_ = 0;
  unsigned losses_ = 0;
  double rivals_total_ = 0;
  double champions_total_ = 0;
};

}  // namespace trefoil::lanepipe
