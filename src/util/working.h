#pragma once

// What exit() and fork() need to know of work in progress.
//
// exit() goes in two steps. First it stops our threads from starting work, which any later call of
// the application undoes. Then it comes to the static objects of LLVM and the threads of Mesa,
// which is final, and only after that to the exit handlers that an application registered before
// it first used them. Each step waits a while for the work that it affects.

#include <atomic>

namespace trefoil {

// One for each kind of work that needs those libraries whole. The first work of a kind makes static
// objects of its own, which exit() will come to sooner.
struct LibraryUse {
  std::atomic_flag seen;
};

// Marks work that is inside a driver or the compiler.
class Working {
 public:
  Working() noexcept;
  // Throws std::runtime_error once exit() has come to the libraries.
  explicit Working(LibraryUse& use);
  Working(const Working&) = delete;
  Working& operator=(const Working&) = delete;
  ~Working();

 private:
  LibraryUse* use_ = nullptr;
};

// Whether exit() has taken its first step. Ask while Working, or it may do so just afterwards.
bool exit_has_begun();

// What the libraries made is then left to the system to free.
bool libraries_are_closed();

// The threads that start work unasked.
struct Background {
  // Keeps them from starting more, and tells whether a device goes on with work all the same.
  bool (*pause)();
  // Called once exit() has waited.
  void (*paused)();
  void (*resume)();
};

// To be called on each thread that gives them work, always with the same `background`.
// `has_new_thread` says that more libraries may have been set up since the last call.
void pause_at_exit(const Background& background, bool has_new_thread);

// In a forked child: whether the parent was Working. Such work never ends here.
bool forget_parents_work();

}  // namespace trefoil
