#include "worker.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace trefoil::bench {
namespace {

constexpr int patience_in_seconds = 120;

// The first byte of an answer.
enum Outcome : char { done = 'd', unsupported = 'u', failed = 'f' };

constexpr char leave = '\0';

[[noreturn]] void serve(int socket, const std::function<Service()>& start) {
  Service service;
  for (char request; read(socket, &request, 1) == 1 && request != leave;) {
    std::string answer;
    try {
      if (!service) service = start();
      answer = static_cast<char>(done) + service(request);
    } catch (const Unsupported& error) {
      answer = static_cast<char>(unsupported) + std::string(error.what());
    } catch (const std::exception& error) {
      answer = static_cast<char>(failed) + std::string(error.what());
    }
    send(socket, answer.data(), answer.size(), MSG_NOSIGNAL);
  }
  // An orderly exit lets the driver finish writing its disk cache.
  service = nullptr;
  std::exit(EXIT_SUCCESS);
}

bool wait_for_input(int socket, int seconds) {
  pollfd waited{socket, POLLIN, 0};
  return poll(&waited, 1, seconds * 1000) > 0;
}

}  // namespace

Worker::Worker(const Driver& driver, const std::function<Service()>& start) {
  int sockets[2];
  std::fflush(nullptr);
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 ||
      (child_ = fork()) < 0) {
    throw std::system_error(errno, std::generic_category(), "starting a worker");
  }
  if (child_ == 0) {
    close(sockets[0]);
    for (const auto& [name, value] : driver.environment) setenv(name.c_str(), value.c_str(), 1);
    serve(sockets[1], start);
  }
  close(sockets[1]);
  socket_ = sockets[0];
}

Worker::~Worker() {
  send(socket_, &leave, 1, MSG_NOSIGNAL);
  wait_for_input(socket_, 5);
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  close(socket_);
}

std::string Worker::ask(char request) {
  send(socket_, &request, 1, MSG_NOSIGNAL);
  if (!wait_for_input(socket_, patience_in_seconds)) {
    throw std::runtime_error("no answer in " + std::to_string(patience_in_seconds) + " s");
  }
  char answer[8192];
  const ssize_t size = recv(socket_, answer, sizeof answer, 0);
  if (size <= 0) throw std::runtime_error("the process died");
  std::string text(answer + 1, size - 1);
  if (answer[0] == unsupported) throw Unsupported(text);
  if (answer[0] == failed) throw std::runtime_error(text);
  return text;
}

}  // namespace trefoil::bench
