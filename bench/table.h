#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trial.h"

namespace trefoil::bench {

// The work of one run, for a cell that shows a rate.
struct Amount {
  double count = 0;
  const char* unit = "GB/s";  // Of 10^9 in a second.
};

// Prints rows as they come, as a Markdown table: each driver's time, each later driver's speed as a
// multiple of the first's and, with three or more, the last's against the fastest of the others.
class Table {
 public:
  Table(const std::string& subject, const std::vector<Driver>& drivers);

  // With an `amount`, a cell shows that over its time.
  void add(const std::string& name, const std::vector<Cell>& cells, Amount amount = {});
  // Of each ratio, over the rows that have it.
  void add_geometric_mean() const;

  // A line for each cell that failed or was left out.
  const std::string& remarks() const { return remarks_; }
  bool failed() const { return failed_; }

 private:
  void print(const std::string& name, const std::vector<std::string>& columns) const;

  std::vector<std::string> labels_;
  std::vector<std::string> headings_;
  std::vector<std::vector<double>> ratios_;  // By column.
  std::string remarks_;
  bool failed_ = false;
};

}  // namespace trefoil::bench
