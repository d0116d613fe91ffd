#pragma once

#include <span>
#include <vector>

struct pipe_resource;

namespace trefoil::device {

struct ResourceUse {
  const pipe_resource* resource;
  bool written;
};

// The resources that a GPU has used since its last barrier.
class Hazards {
 public:
  // Records one piece of work, and says whether a barrier must come before it.
  bool add(std::span<const ResourceUse> uses);

 private:
  std::vector<ResourceUse> pending_;
};

}  // namespace trefoil::device
