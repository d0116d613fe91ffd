#include "util/helper_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>
#include <vector>

// glibc's other name for clone(), which sanitizers do not mistake for a fork.
extern "C" int clone_unobserved(int (*)(void*), void*, int, void*, ...) __asm__("__clone");

namespace trefoil {
namespace {

namespace fs = std::filesystem;

// The library, or the program that this code is linked into.
fs::path own_file() {
  Dl_info info;
  link_map* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &info, reinterpret_cast<void**>(&map),
          RTLD_DL_LINKMAP);
  if (!map || *map->l_name == '\0') return "/proc/self/exe";
  // The name may be relative to a folder that the application has since left. The origin is not.
  std::array<char, PATH_MAX> origin{};
  dlinfo(map, RTLD_DI_ORIGIN, origin.data());
  return origin.data() / fs::path(map->l_name).filename();
}

class SpawnRequest {
 public:
  SpawnRequest(const fs::path& executable, std::optional<int> descriptor,
               const std::string& argument)
      : executable_(executable), argument_(argument) {
    posix_spawn_file_actions_init(&actions_);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (descriptor) {
        posix_spawn_file_actions_adddup2(&actions_, *descriptor, standard);
      } else {
        posix_spawn_file_actions_addopen(&actions_, standard, "/dev/null", O_RDWR, 0);
      }
    }
    posix_spawn_file_actions_addclosefrom_np(&actions_, STDERR_FILENO + 1);

    // In a process group of its own, it survives an interrupt that the application handles.
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setflags(
        &attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);

    // What is preloaded into the application, such as a profiler, is not meant for a helper.
    for (char** entry = environ; entry && *entry; ++entry) {
      if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) environment_.push_back(*entry);
    }
    environment_.push_back(nullptr);
  }
  SpawnRequest(const SpawnRequest&) = delete;
  SpawnRequest& operator=(const SpawnRequest&) = delete;
  ~SpawnRequest() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  // Gives an errno value. The application must never meet a helper as its own child, or a loop
  // that waits for all children would hang. So a go-between spawns it and exits. The go-between
  // has no exit signal, which hides it from wait() and from SIGCHLD handlers. It shares our memory
  // while this thread is suspended, as with vfork(), so no signal handler may run in it.
  int run() {
    std::vector<char> stack(size_t{256} << 10);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const auto start = [&](int exit_signal) {
      return clone_unobserved(&spawn, stack.data() + stack.size(),
                              CLONE_VM | CLONE_VFORK | exit_signal, this);
    };
    pid_t between = start(0);
    // qemu-user, which runs the containers of other architectures, insists on the signal.
    if (between < 0 && errno == EINVAL) between = start(SIGCHLD);
    const int error = errno;
    int status = 0;
    if (between > 0) waitpid(between, &status, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return between > 0 ? WEXITSTATUS(status) : error;
  }

 private:
  __attribute__((no_sanitize("address", "thread"))) static int spawn(void* data) {
    auto* launch = static_cast<SpawnRequest*>(data);
    const char* path = launch->executable_.c_str();
    const char* argument = launch->argument_.empty() ? nullptr : launch->argument_.c_str();
    std::array<char*, 3> arguments{const_cast<char*>(path), const_cast<char*>(argument), nullptr};
    pid_t process = 0;
    return posix_spawn(&process, path, &launch->actions_, &launch->attributes_, arguments.data(),
                       launch->environment_.data());
  }

  const fs::path& executable_;
  const std::string& argument_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<char*> environment_;
};

}  // namespace

std::optional<fs::path> find_helper(std::string_view name) {
  std::error_code error;
  const fs::path folder = fs::canonical(own_file(), error).parent_path();
  if (error) return std::nullopt;
  for (const char* place : {".", HELPER_FROM_LIBDIR, HELPER_FROM_BINDIR, HELPER_IN_BUILD_TREE}) {
    const fs::path path = (folder / place / name).lexically_normal();
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

void start_helper(const fs::path& executable, std::optional<int> descriptor,
                  const std::string& argument) {
  if (const int error = SpawnRequest(executable, descriptor, argument).run()) {
    throw std::system_error(error, std::generic_category(), "cannot start " + executable.string());
  }
}

}  // namespace trefoil
