#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>

namespace trefoil::random {

// A child process that answers requests, so that a crash or a hang costs only one answer. It is
// forked when it is first needed, and so its owner must have no threads and no OpenCL objects.
class Worker {
 public:
  using Serve = std::function<std::string(const std::string& request)>;
  enum class End { answered, crashed, hung };
  struct Reply {
    End end;
    std::string text;  // The answer, or else how the process ended.
  };

  Worker(Serve serve, std::chrono::milliseconds limit);
  Worker(const Worker&) = delete;
  ~Worker() { stop(); }

  Reply ask(const std::string& request);
  // The next request gets a new process. Gives the old one's wait status.
  int stop();

 private:
  void start();

  Serve serve_;
  std::chrono::milliseconds limit_;
  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace trefoil::random
