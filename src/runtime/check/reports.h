#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/check/extents.h"
#include "runtime/check/races.h"
#include "runtime/check/work_items.h"

namespace trefoil::check {

// One time that a kernel went wrong. The kind of its site says which members count.
struct Fault {
  uint32_t site = 0;
  WorkItem item;
  uint32_t object = Extents::none;
  Extent extent;
  uint64_t address = 0;
  Rival rival;          // For a barrier: a work-item that misses it.
  uint32_t source = 0;  // Of an unwritten value.
  uint32_t arrived = 0;
  uint32_t expected = 0;
};

// How often each fault has happened, and its case with the first work-item.
class Findings {
 public:
  struct Finding {
    Fault first;
    uint64_t count = 0;
  };

  void add(const Fault& fault, uint64_t count = 1);
  void add(const Findings& others);
  const auto& all() const { return findings_; }

 private:
  std::map<std::array<uint32_t, 4>, Finding> findings_;
};

struct Report {
  std::string place;  // The same for all that are one fault of the source.
  std::string text;   // Lines in a compiler's format.
};

// In the order of the source.
std::vector<Report> write_reports(KernelCode& code, const Range& range, const Findings& findings);

}  // namespace trefoil::check
