#include "util/stage.h"

#include <cstdio>
#include <ctime>
#include <utility>

#include "util/code_failure.h"
#include "util/concat.h"
#include "util/settings.h"

namespace trefoil {
namespace {

using Clock = std::chrono::steady_clock;

thread_local const Stage* current = nullptr;

std::chrono::nanoseconds processor_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Stage::Stage(std::string_view kernel, std::string_view name, std::chrono::nanoseconds limit)
    : kernel_(kernel),
      name_(name),
      limit_(limit),
      start_(Clock::now()),
      processor_start_(processor_time()),
      outer_(std::exchange(current, this)),
      span_("compile", name, [=](trace::Details& details) { details.add("kernel", kernel); }) {}

Stage::~Stage() {
  current = outer_;
  if (!settings().debug.time) return;
  const auto taken = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start_);
  std::fprintf(stderr, "trefoil: %9lld us  kernel '%.*s': %.*s\n",
               static_cast<long long>(taken.count()), int(kernel_.size()), kernel_.data(),
               int(name_.size()), name_.data());
}

void Stage::check_time() {
  // The first clock needs no system call, and is never behind the second.
  if (!current || Clock::now() - current->start_ <= current->limit_ ||
      processor_time() - current->processor_start_ <= current->limit_) {
    return;
  }
  throw CodeFailure(
      concat(current->name_, " is over the limit of ",
             std::chrono::duration_cast<std::chrono::seconds>(current->limit_).count(),
             " s of processor time"));
}

}  // namespace trefoil
