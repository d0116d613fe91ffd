#include "program/spawn.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "util/helper_process.h"
#include "util/made_once.h"

namespace trefoil::compiler {

const std::optional<std::filesystem::path>& helper_path() {
  return made_once([] { return find_helper("trefoil-compiler"); });
}

std::unique_ptr<Channel> spawn_helper(const std::filesystem::path& executable) {
  const auto check = [&](int result) {
    if (result >= 0) return result;
    const int error = errno;
    throw std::system_error(error, std::generic_category(), "cannot start " + executable.string());
  };
  std::array<int, 2> sockets{};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()));
  const Channel near(sockets[0]);
  const Channel far(sockets[1]);
  // If the application has closed its standard streams, what it prints must not reach the socket.
  auto channel =
      std::make_unique<Channel>(check(fcntl(sockets[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  start_helper(executable, sockets[1]);
  return channel;
}

}  // namespace trefoil::compiler
