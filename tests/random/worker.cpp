#include "random/worker.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <system_error>
#include <utility>

#include "util/concat.h"

namespace trefoil::random {
namespace {

constexpr size_t longest_message = 1 << 16;

// A message is one packet, with its final zero, since an empty packet looks like the end.
void send_message(int socket, const std::string& text) {
  send(socket, text.c_str(), std::min(text.size() + 1, longest_message), MSG_NOSIGNAL);
}

std::optional<std::string> receive_message(int socket) {
  std::string text(longest_message, '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(recv(socket, text.data(), text.size(), 0));
  if (size <= 0) return std::nullopt;
  text.resize(size - 1);
  return text;
}

// An exception must end the child, and not unwind into its copy of the parent's frames.
[[noreturn]] void answer_requests(int socket, const Worker::Serve& serve) noexcept {
  while (const auto request = receive_message(socket)) send_message(socket, serve(*request));
  _exit(0);
}

}  // namespace

Worker::Worker(Serve serve, std::chrono::milliseconds limit)
    : serve_(std::move(serve)), limit_(limit) {}

void Worker::start() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  std::fflush(nullptr);
  const pid_t process = fork();
  if (process < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(ends[0]);
    answer_requests(ends[1], serve_);
  }
  close(ends[1]);
  process_ = process;
  socket_ = ends[0];
}

int Worker::stop() {
  int status = 0;
  if (process_ == 0) return status;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), &status, 0);
  close(socket_);
  return status;
}

Worker::Reply Worker::ask(const std::string& request) {
  if (process_ == 0) start();
  send_message(socket_, request);
  pollfd waiting{socket_, POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&waiting, 1, limit_.count())) == 0) {
    stop();
    return {End::hung, concat("no answer in ", limit_.count(), " ms")};
  }
  if (const auto answer = receive_message(socket_)) return {End::answered, *answer};
  const int status = stop();
  return {End::crashed, WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                            : concat("exit status ", WEXITSTATUS(status))};
}

}  // namespace trefoil::random
