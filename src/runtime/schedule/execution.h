#pragma once

namespace trefoil {

namespace gallium {
class Context;
}
class Device;

// What a command's action is given when the command's turn comes.
//
// On a GPU an action only records work, which is submitted with that of other commands. The
// commands that it depends on have then been recorded on the same pipe, but may not have ended:
// an action that touches memory behind the pipe's back calls pipe().finish() first. On a CPU device
// they have ended.
class Execution {
 public:
  // The queue's device.
  virtual const Device& device() const = 0;

  // This thread's alone during the action. The scheduler flushes it, and
  // completes the command once the device has done what was recorded.
  virtual gallium::Context& pipe() = 0;

 protected:
  ~Execution() = default;
};

// The work of one command. It holds all that the work needs, and is destroyed once the device has
// done with it. An exception from run() fails the command.
class Action {
 public:
  virtual ~Action() = default;
  virtual void run(Execution& execution) = 0;
};

}  // namespace trefoil
