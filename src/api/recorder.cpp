#include "api/recorder.h"

#include <algorithm>

namespace trefoil {

Recorder::Recorder(CommandBuffer& buffer, cl_sync_point_khr* point_out)
    : Enqueue(buffer.queue()), buffer_(buffer), point_out_(point_out) {}

Recorder::Recorder(cl_command_buffer_khr buffer, cl_command_queue queue, cl_uint wait_count,
                   const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out)
    : Recorder(from_handle<CommandBuffer>(buffer), point_out) {
  require(!queue, CL_INVALID_COMMAND_QUEUE,
          "the queue must be NULL, since a command buffer has only the one that it was made with");
  require((wait_count == 0) == (wait_list == nullptr), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
          "the wait list and its count disagree");
  buffer_.check_addition({wait_list, wait_count});
}

void Recorder::add(ActionPointer action, MutableLaunch* launch) const {
  const cl_sync_point_khr point = buffer_.add(std::move(action), launch);
  if (point_out_) *point_out_ = point;
}

void read_properties(const cl_properties* list, std::initializer_list<BitsProperty*> properties) {
  for (const cl_properties* entry = list; entry && entry[0] != 0; entry += 2) {
    const auto* found = std::ranges::find(properties, entry[0], &BitsProperty::name);
    require(found != properties.end(), CL_INVALID_VALUE, "this call has no property ", entry[0]);
    for (const cl_properties* earlier = list; earlier != entry; earlier += 2) {
      require(earlier[0] != entry[0], CL_INVALID_VALUE, "property ", entry[0], " is given twice");
    }
    require(!(entry[1] & ~(*found)->known), CL_INVALID_VALUE, "the value of property ", entry[0],
            " has an unknown bit");
    (*found)->value = entry[1];
  }
}

}  // namespace trefoil
