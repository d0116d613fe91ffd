#pragma once

#include <atomic>
#include <mutex>

namespace trefoil {

// A mutex that fork() does not wait for. One that another thread held is never released in the
// child, which must therefore know to keep away from the driver's objects.
class ObjectMutex {
 public:
  void lock() {
    ++users_;
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    --users_;
  }

  static bool any_is_in_use() { return users_ != 0; }

 private:
  static inline std::atomic<unsigned> users_ = 0;
  std::mutex mutex_;
};

}  // namespace trefoil
