#pragma once

#include <span>
#include <vector>

struct pipe_resource;

namespace trefoil::gallium {

struct Use {
  const pipe_resource* resource;
  bool written;
};

// The resources that a GPU has used since its last barrier.
class Hazards {
 public:
  // Records one piece of work, and says whether a barrier must come before it.
  bool add(std::span<const Use> uses);

 private:
  std::vector<Use> pending_;
};

}  // namespace trefoil::gallium
