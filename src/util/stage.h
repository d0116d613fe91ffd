#pragma once

#include <chrono>
#include <string_view>

#include "util/trace.h"

namespace trefoil {

// One stage in making a kernel's code within the application's process, on the calling thread.
// TREFOIL_DEBUG=time prints how long it took, and TREFOIL_TRACE shows it.
class Stage {
 public:
  static constexpr std::chrono::seconds most_processor_time{300};

  // Both texts must outlive it.
  Stage(std::string_view kernel, std::string_view name,
        std::chrono::nanoseconds limit = most_processor_time);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  // For the gaps between passes. Throws CodeFailure if this thread is in a stage that is over its
  // limit.
  static void check_time();

 private:
  std::string_view kernel_;
  std::string_view name_;
  std::chrono::nanoseconds limit_;
  std::chrono::steady_clock::time_point start_;
  std::chrono::nanoseconds processor_start_;
  const Stage* outer_;
  trace::Span span_;
};

}  // namespace trefoil
