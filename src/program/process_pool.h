#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "program/protocol.h"

namespace trefoil::compiler {

// The compiler processes: one for each build in progress, up to the number of processors, each
// kept for later builds.
class ProcessPool {
 public:
  static ProcessPool& instance();

  void start_one();
  // If the process dies, the response is a failure with the reason in its log.
  Response run(const std::string& encoded_request);

 private:
  class Lease;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Channel>> idle_;
  unsigned busy_ = 0;
};

}  // namespace trefoil::compiler
