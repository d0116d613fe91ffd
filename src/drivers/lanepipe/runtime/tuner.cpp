#include "drivers/lanepipe/runtime/tuner.h"

#include <algorithm>
#include <cstdio>
#include <span>
#include <utility>

#include "drivers/lanepipe/runtime/specialization.h"
#include "util/background_job.h"
#include "util/concat.h"
#include "util/settings.h"

namespace trefoil::lanepipe {
namespace {

// A kernel runs this many times as long as its rivals take to compile.
constexpr int64_t runs_for_each_compile = 10;
constexpr std::chrono::milliseconds shortest_compile{20};
constexpr unsigned most_tried = 10;
// The estimate is seldom so wrong that a plan wins from further behind.
constexpr float furthest_behind = 5;

}  // namespace

Tuner::Tuner(Specialization& owner, const Standings& standings)
    : owner_(owner), standings_(standings) {
  const std::optional<unsigned> fixed = settings().cpu_plan;
  const bool measures = !fixed && owner.variant.fixed.empty();
  if (fixed && !standings.arguments.empty() && *fixed >= standings.count) {
    // After the last plan comes the first again, for the arguments of the first launch.
    standings_.arguments_have_won = false;
    has_specialist_ = true;
  } else {
    has_specialist_ = measures && standings.arguments_have_won;
    has_seen_arguments_ = has_specialist_;
  }
  champion_ = &versions_.emplace_back(
      owner, standings.plans.at(fixed ? *fixed % standings.count : standings.best));
  saving_ = measures && has_more_to_try();
}

bool Tuner::has_plans_to_try() {
  const size_t end = std::min<size_t>(standings_.count, most_tried);
  const auto& plans = standings_.plans;
  while (standings_.next < end &&
         plans.at(standings_.next).cycles > furthest_behind * plans[0].cycles) {
    ++standings_.next;
  }
  return standings_.next < end;
}

bool Tuner::has_more_to_try() {
  return has_plans_to_try() || (!standings_.arguments.empty() && !standings_.arguments_have_won);
}

Version& Tuner::specialist() {
  if (!for_arguments_) for_arguments_ = owner_.for_arguments(standings_.arguments);
  for_arguments_->make_tuner();
  // What has won for any arguments is the best guess for these.
  Tuner& other = *for_arguments_->tuner();
  const std::string winner = champion_.load()->plan.text();
  for (const Plan& plan : std::span(other.standings_.plans).first(other.standings_.count)) {
    if (plan.text() == winner) return other.versions_.emplace_back(*for_arguments_, plan);
  }
  return *other.champion_;
}

Version& Tuner::champion(const std::byte* arguments) {
  if (!has_specialist_) return *champion_;
  if (!specialist_) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(has_seen_arguments_, true)) standings_.arguments.take_values(arguments);
    if (!standings_.arguments.match(arguments)) return *champion_;
    specialist_ = &specialist();
  }
  return standings_.arguments.match(arguments) ? *specialist_ : *champion_;
}

void Tuner::earn(std::chrono::nanoseconds time, const std::byte* arguments) {
  if (!saving_.load(std::memory_order_relaxed)) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const Code* code = champion_.load()->code(first_style(owner_.variant));
  if (!lock || !saving_ || !code) return;
  if (!std::exchange(has_seen_arguments_, true)) standings_.arguments.take_values(arguments);
  standings_.arguments.drop_those_that_differ(arguments);
  savings_ += time;
  if (savings_ < runs_for_each_compile *
                     std::max<std::chrono::nanoseconds>(code->compiling, shortest_compile)) {
    return;
  }
  saving_ = has_more_to_try() &&
            !try_in_background([this, owner = owner_.shared_from_this()] { make_rival(); });
}

// While this runs, nothing else changes the standings.
void Tuner::make_rival() {
  std::unique_lock lock(mutex_);
  Version* rival = has_plans_to_try()
                       ? &versions_.emplace_back(owner_, standings_.plans.at(standings_.next))
                       : nullptr;
  lock.unlock();
  try {
    if (!rival) rival = &specialist();
    const auto held = rival->owner().specialized();
    const Code& code = rival->make(first_style(owner_.variant));
    // Whether a later launch needs them cannot be known, and it must not have to wait.
    if (owner_.variant.walk == Walk::flat && !rival->plan.approach.refills) {
      rival->make(Style::narrow);
      if (code.gives_up && champion_.load()->guesses_fail) rival->make(Style::careful);
    }
    rival_ = rival;
  } catch (const CodeFailure&) {
    lock.lock();
    end_contest(false);
  }
}

void Tuner::race(const std::byte* arguments, llvm::function_ref<double(Version&)> piece) {
  // Launches from other threads would spoil the times.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  Version* rival = rival_;
  const bool can_run = rival && rival->owner().variant.fixed.match(arguments);
  if (lock && rival && !can_run) end_contest(false);
  if (!lock || !can_run) {
    piece(*champion_);
    return;
  }
  const auto won = contest_.record(piece(contest_.is_rivals_turn() ? *rival : *champion_));
  if (!won) return;
  if (settings().debug.perf) {
    std::fputs(concat("trefoil: kernel '", owner_.name(), "' took ", int(100 * contest_.ratio()),
                      "% of the time with ", rival->text(), *won ? ", and keeps that\n" : "\n")
                   .c_str(),
               stderr);
  }
  end_contest(*won);
}

void Tuner::end_contest(bool won) {
  if (has_plans_to_try()) {
    if (won) {
      champion_ = rival_.load();
      standings_.best = standings_.next;
    }
    ++standings_.next;
  } else if (won) {
    specialist_ = rival_.load();
    has_specialist_ = standings_.arguments_have_won = true;
  } else {
    standings_.arguments = {};
  }
  owner_.remember(Standings::subject, standings_.bytes());
  rival_ = nullptr;
  contest_ = {};
  savings_ = {};
  saving_ = has_more_to_try();
}

}  // namespace trefoil::lanepipe
