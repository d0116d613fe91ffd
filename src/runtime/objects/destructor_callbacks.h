#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "util/object_mutex.h"

namespace trefoil {

// The application's callbacks for the end of an object, called newest first. As the object's first
// member, this is destroyed after everything that the object holds.
class DestructorCallbacks {
 public:
  ~DestructorCallbacks() {
    for (; !callbacks_.empty(); callbacks_.pop_back()) callbacks_.back()();
  }

  void add(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }

 private:
  ObjectMutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace trefoil
