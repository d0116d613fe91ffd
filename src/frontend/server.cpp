#include "frontend/server.h"

#include <llvm/Support/ErrorHandling.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>

#include "frontend/llvm_version.h"
#include "frontend/service.h"
#include "program/bounds.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

constexpr int idle_milliseconds = 60'000;
constexpr int watch_milliseconds = 50;
// A process that has grown past this ends after its reply, which returns the memory.
constexpr uint64_t retirement_size = 512 * bounds::mebibyte;

// Read by the signal handler.
const char* stack_top = nullptr;
std::string_view overflow_reason;

void print(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(STDERR_FILENO, text.data(), text.size());
    if (count <= 0) return;
    text.remove_prefix(count);
  }
}

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  const auto depth =
      reinterpret_cast<uintptr_t>(stack_top) - reinterpret_cast<uintptr_t>(info->si_addr);
  if (signal == SIGSEGV && depth < bounds::stack_size + bounds::mebibyte) give_up(overflow_reason);
  give_up("the compiler crashed on this program; please report that as a bug in Trefoil");
}

void install_handlers() {
  static const std::string reason =
      concat("the program is over the nesting limit: compiling it takes more than ",
             bounds::stack_size / bounds::mebibyte, " MiB of stack");
  overflow_reason = reason;
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    sigaction(signal, &action, nullptr);
  }
  const auto on_fatal_error = [](void*, const char* message, bool) { give_up(message); };
  llvm::install_fatal_error_handler(on_fatal_error);
  std::set_new_handler([] { give_up("the compiler ran out of memory"); });
  // The translator prints what it cannot do, and calls exit().
  std::atexit(
      [] { give_up("the program has a construct that SPIR-V cannot express (see above)"); });
}

uint64_t resident_size() {
  uint64_t total_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * getpagesize();
}

void work(const std::string& request, std::string& reply) {
  static std::array<char, 1 << 16> handler_stack;
  const stack_t alternate{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&alternate, nullptr);
  stack_top = static_cast<const char*>(__builtin_frame_address(0));
  try {
    reply = encode_response(handle(decode_request(request)));
  } catch (const std::exception& error) {
    give_up(concat("the compiler failed: ", error.what()));
  }
}

// Another thread does the work, so that this one can stop it at a limit, or when the driver dies.
std::string supervise(const std::string& request) {
  static const int done = eventfd(0, 0);
  std::string reply;
  const std::clock_t start = std::clock();
  llvm::thread worker(StackSize(bounds::stack_size), [&] {
    work(request, reply);
    eventfd_write(done, 1);
  });
  std::array<pollfd, 2> watched{{{done, POLLIN, 0}, {STDIN_FILENO, POLLRDHUP, 0}}};
  while (poll(watched.data(), watched.size(), watch_milliseconds) <= 0) {
    if (resident_size() > bounds::memory) {
      give_up(concat("the build is over the memory limit of ", bounds::memory / bounds::mebibyte,
                     " MiB"));
    }
    if ((std::clock() - start) / CLOCKS_PER_SEC >= bounds::processor_seconds) {
      give_up(concat("the build is over the time limit of ", bounds::processor_seconds, " s"));
    }
  }
  if (watched[1].revents != 0) _exit(EXIT_SUCCESS);
  eventfd_t count = 0;
  eventfd_read(done, &count);
  worker.join();
  return reply;
}

}  // namespace

void give_up(std::string_view reason) {
  for (const std::string_view part : {std::string_view("error: "), reason, {"\n"}}) print(part);
  _exit(EXIT_FAILURE);
}

void serve() {
  install_handlers();
  Channel channel(STDIN_FILENO);
  pollfd input{STDIN_FILENO, POLLIN, 0};
  // While idle, it keeps no folder of the application's in use.
  while (chdir("/") == 0 && resident_size() < retirement_size &&
         poll(&input, 1, idle_milliseconds) != 0) {
    const auto folder = channel.receive();
    const auto request = channel.receive();
    if (!folder || !request || !channel.send({})) break;
    // If the folder is gone, so are the files that relative paths would have found in it.
    std::ignore = chdir(folder->c_str());
    if (!channel.send(supervise(*request))) break;
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace trefoil::compiler
