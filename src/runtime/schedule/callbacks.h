#pragma once

// The thread that calls the application back. A thread that waits for commands never does, so it
// may hold locks that the callbacks take.

#include <functional>

#include "runtime/schedule/threads.h"

namespace trefoil {

// It has one thread, so that callbacks come in the order of their causes. The first call must come
// with no lock held.
TaskPool& callback_pool();

// The application's callbacks for the end of an object, called newest first. As the object's first
// member, this is destroyed after everything that the object holds.
class DestructorCallbacks {
 public:
  // While one lives, objects that end on this thread leave their callbacks to the callback thread.
  // It is for work that the application did not ask of this thread.
  class Deferred {
   public:
    Deferred();
    Deferred(const Deferred&) = delete;
    Deferred& operator=(const Deferred&) = delete;
    ~Deferred();

   private:
    bool outer_;
  };

  ~DestructorCallbacks();

  // It should hold any object whose own callbacks must come later.
  void add(std::function<void()> callback);

 private:
  TaskPool::Tasks callbacks_;
};

}  // namespace trefoil
