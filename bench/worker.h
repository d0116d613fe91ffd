#pragma once

#include <sys/types.h>

#include <functional>
#include <stdexcept>
#include <string>

#include "driver.h"

namespace trefoil::bench {

// The device lacks an optional feature that the row needs. This is no failure.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

// Something that a worker does on request: throws, or answers with a line of text.
using Service = std::function<std::string(char request)>;

// A child process with one driver in it. The benchmark's own process never loads a driver, so
// drivers cannot disturb each other, each starts cold, and a crash costs one cell of the table.
class Worker {
 public:
  // The child calls `start` on the first request.
  Worker(const Driver& driver, const std::function<Service()>& start);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws what the child threw, or std::runtime_error if it died or hangs.
  std::string ask(char request);

 private:
  pid_t child_;
  int socket_;
};

}  // namespace trefoil::bench
