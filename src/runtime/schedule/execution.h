#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "runtime/memory/svm.h"

namespace trefoil {

namespace device {
class Screen;
class Stream;
}  // namespace device
namespace trace {
class Details;
}
class Pace;

// What a command's action is given when the command's turn comes.
//
// On a GPU an action only records work, which is submitted with that of other commands. The
// commands that it depends on have then been recorded on the same stream, but may not have ended:
// an action that touches memory behind the stream's back calls stream().finish() first. On a CPU
// device they have ended.
class Execution {
 public:
  // The queue's device.
  virtual const Device& device() const = 0;

  // This thread's alone during the action. The scheduler flushes it, and
  // completes the command once the device has done what was recorded.
  virtual device::Stream& stream() = 0;

  // Its own kernel has ended. The time of the kernels that that has enqueued counts only towards
  // CL_PROFILING_COMMAND_COMPLETE.
  virtual void note_end() {}
  // The action may not end unless other commands run meanwhile, however many do the same.
  virtual void note_polling() {}
  // What stream() is limited to. Zero stands for all.
  virtual unsigned most_threads() const { return 0; }

  // The action launches a kernel, which it keeps alive with its pace.
  virtual void note_launch(Pace& /*pace*/, double /*work_items*/) {}

  // An action of many parts calls this between them. What it has recorded so far may be submitted.
  virtual void between_steps() {}

 protected:
  ~Execution() = default;
};

// Work that has been checked and recorded. It holds all that the work needs and never changes, so
// any number of commands may run it, even at once. Each lets go of it when the device has done. An
// exception from run() fails the command.
class Action {
 public:
  virtual ~Action() = default;
  virtual void run(Execution& execution) const = 0;
  virtual bool launches_kernels() const { return false; }
  virtual bool may_use(const svm::Allocation& allocation) const {
    return uses_.includes(allocation);
  }

  // An idle thread may do part of the work while the command still waits for others. That must
  // have no effect that the application can see, and run() must not depend on it.
  virtual bool is_worth_preparing() const { return false; }
  virtual void prepare(device::Stream& /*stream*/) const {}

  // A GPU may do it beside its stream, once the commands that it waits for have ended.
  virtual bool can_run_aside() const { return false; }
  virtual void run_aside(device::Screen& /*screen*/) const {}

  // For TREFOIL_TRACE. Without a name of its own, it goes by that of its command's type.
  virtual std::string_view name() const { return {}; }
  virtual void describe(trace::Details& /*details*/) const {}

 protected:
  explicit Action(svm::Uses uses = {}) : uses_(std::move(uses)) {}

  svm::Uses uses_;
};

using ActionPointer = std::shared_ptr<const Action>;

// `function` takes an Execution&.
template <typename Function>
ActionPointer action_of(Function function, svm::Uses uses = {}) {
  class FunctionAction final : public Action {
   public:
    FunctionAction(Function&& called, svm::Uses used)
        : Action(std::move(used)), function_(std::move(called)) {}
    void run(Execution& execution) const override { function_(execution); }

   private:
    Function function_;
  };
  return std::make_shared<const FunctionAction>(std::move(function), std::move(uses));
}

}  // namespace trefoil
