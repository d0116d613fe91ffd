#include "util/trace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include "util/concat.h"
#include "util/made_once.h"
#include "util/object_mutex.h"
#include "util/settings.h"

namespace trefoil::trace {
namespace {

constexpr std::string_view closing = "\n]\n";

class File {
 public:
  void append(std::string_view elements, pid_t process) {
    const std::lock_guard lock(mutex_);
    if (process_ != process) open_own(process);
    if (descriptor_ < 0) return;
    std::string text = concat(elements, closing);
    if (length_ == 0) text.front() = '[';
    if (write_all(text)) {
      length_ += off_t(elements.size());
    } else {
      give_up();
    }
  }

 private:
  // A forked child has a file of its own, and so has a process that finds another at work.
  void open_own(pid_t process) {
    const bool is_child = std::exchange(process_, process) != 0;
    const std::string wanted = *settings().trace_file;
    length_ = 0;
    if (!is_child && open_locked(wanted)) return;
    if ((is_child || errno == EWOULDBLOCK) && open_locked(concat(wanted, '.', process_))) return;
    give_up();
  }

  bool open_locked(std::string path) {
    path_ = std::move(path);
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    return descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0 &&
           ftruncate(descriptor_, 0) == 0;
  }

  bool write_all(std::string_view text) const {
    for (off_t offset = length_; !text.empty();) {
      const ssize_t written = pwrite(descriptor_, text.data(), text.size(), offset);
      if (written < 0) return false;
      text.remove_prefix(written);
      offset += written;
    }
    return true;
  }

  // What fitted on a full disk stays readable.
  void give_up() {
    std::fprintf(stderr, "trefoil: TREFOIL_TRACE: cannot write %s: %s\n", path_.c_str(),
                 std::strerror(errno));
    if (descriptor_ < 0) return;
    if (length_ != 0 && ftruncate(descriptor_, length_) == 0) write_all(closing);
    close(descriptor_);
    descriptor_ = -1;
  }

  ObjectMutex mutex_;
  pid_t process_ = 0;
  std::string path_;
  int descriptor_ = -1;
  off_t length_ = 0;  // Without the closing.
};

}  // namespace

void append(std::string_view elements, pid_t process) {
  made_once([] { return File(); }).append(elements, process);
}

}  // namespace trefoil::trace
