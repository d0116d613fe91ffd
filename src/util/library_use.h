#pragma once

#include <atomic>

namespace trefoil {

// exit() destroys the static objects of LLVM and stops Mesa's threads, and only then runs the exit
// handlers that an application registered before it first used them. This marks a scope that needs
// those libraries whole. Making one throws std::runtime_error once exit() has come to them, and
// exit() waits a while for those that exist.
class LibraryUse {
 public:
  // One for each kind of use. The first use of a kind makes static objects of its own, which exit()
  // will come to sooner.
  struct Kind {
    std::atomic_flag seen;
  };

  explicit LibraryUse(Kind& kind);
  LibraryUse(const LibraryUse&) = delete;
  LibraryUse& operator=(const LibraryUse&) = delete;
  ~LibraryUse();

  // Whether exit() has come to the libraries. What they made is then left to the system to free.
  static bool is_too_late();

 private:
  Kind& kind_;
};

}  // namespace trefoil
