#pragma once

#include "api/enqueue.h"
#include "runtime/replay/command_buffer.h"

namespace trefoil {

// What every clCommand* call has in common. Making one checks the command buffer and the wait list.
// A command is then checked as for the buffer's queue, but goes into the buffer.
class Recorder final : public Enqueue {
 public:
  Recorder(cl_command_buffer_khr buffer, cl_command_queue queue, cl_uint wait_count,
           const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out);

  CommandBuffer& buffer() const { return buffer_; }
  void add(ActionPointer action, MutableLaunch* launch = nullptr) const;
  void submit_action(cl_command_type /*type*/, bool /*blocking*/,
                     ActionPointer action) const override {
    add(std::move(action));
  }

 private:
  explicit Recorder(CommandBuffer& buffer, cl_sync_point_khr* point_out);

  CommandBuffer& buffer_;
  cl_sync_point_khr* point_out_;
};

// A property of a command buffer or of a command whose value is a set of bits.
struct BitsProperty {
  cl_properties name;
  cl_bitfield known;
  cl_bitfield value;  // The default, until it is read.
};

// Throws CL_INVALID_VALUE for any other name or bit, and for a name that comes twice.
void read_properties(const cl_properties* list, std::initializer_list<BitsProperty*> properties);

}  // namespace trefoil
