#include "drivers/lanepipe/runtime/tuner.h"

#include <algorithm>
#include <cstdio>

#include "drivers/lanepipe/runtime/specialization.h"
#include "util/background_job.h"
#include "util/concat.h"
#include "util/settings.h"

namespace trefoil::lanepipe {
namespace {

// A kernel runs this many times as long as its rivals take to compile.
constexpr int64_t runs_for_each_compile = 10;
constexpr std::chrono::milliseconds shortest_compile{20};
constexpr unsigned most_tried = 8;
// The estimate is seldom so wrong that a plan wins from further behind.
constexpr float furthest_behind = 6;

}  // namespace

Tuner::Tuner(Specialization& owner, const Standings& standings)
    : owner_(owner), standings_(standings) {
  const std::optional<unsigned> fixed = settings().cpu_plan;
  champion_ = &versions_.emplace_back(
      owner, standings.plans.at(fixed ? *fixed % standings.count : standings.best));
  saving_ = !fixed && has_more_to_try();
}

bool Tuner::has_more_to_try() const {
  return standings_.next < std::min<unsigned>(standings_.count, most_tried);
}

void Tuner::earn(std::chrono::nanoseconds time) {
  if (!saving_.load(std::memory_order_relaxed)) return;
  const Code* code = champion().code(first_style(owner_.variant));
  if (!code) return;
  const auto price = runs_for_each_compile *
                     std::max<std::chrono::nanoseconds>(code->compiling, shortest_compile);
  if ((savings_ += time.count()) < price.count() || !saving_.exchange(false)) return;
  if (!try_in_background([this, owner = owner_.shared_from_this()] { make_rival(); })) {
    saving_ = true;
  }
}

void Tuner::make_rival() {
  std::unique_lock lock(mutex_);
  const auto& plans = standings_.plans;
  while (has_more_to_try() && plans.at(standings_.next).cycles > furthest_behind * plans[0].cycles) {
    ++standings_.next;
  }
  if (!has_more_to_try()) return;
  Version& rival = versions_.emplace_back(owner_, plans.at(standings_.next));
  lock.unlock();
  try {
    const auto held = owner_.specialized();
    const Code& code = rival.make(first_style(owner_.variant));
    // Whether a later launch needs them cannot be known, and it must not have to wait.
    if (owner_.variant.walk == Walk::flat && !rival.plan.approach.refills) {
      rival.make(Style::narrow);
      if (code.gives_up && champion().guesses_fail) rival.make(Style::careful);
    }
    rival_ = &rival;
  } catch (const CodeFailure&) {
    lock.lock();
    end_contest(&champion());
  }
}

void Tuner::race(llvm::function_ref<double(Version&)> piece) {
  // Launches from other threads would spoil the times.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !rival_) {
    piece(champion());
    return;
  }
  const auto won = contest_.record(piece(contest_.is_rivals_turn() ? *rival_ : champion()));
  if (!won) return;
  if (settings().debug.perf) {
    std::fputs(concat("trefoil: kernel '", owner_.name(), "' took ", int(100 * contest_.ratio()),
                      "% of the time with ", rival_.load()->plan.text(),
                      *won ? ", and keeps that\n" : "\n")
                   .c_str(),
               stderr);
  }
  end_contest(*won ? rival_ : champion_);
}

void Tuner::end_contest(Version* winner) {
  if (champion_.exchange(winner) != winner) standings_.best = standings_.next;
  ++standings_.next;
  owner_.remember(Standings::subject, standings_.bytes());
  rival_ = nullptr;
  contest_ = {};
  savings_ = 0;
  saving_ = has_more_to_try();
}

}  // namespace trefoil::lanepipe
