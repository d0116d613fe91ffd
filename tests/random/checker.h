#pragma once

#include <optional>

#include "random/recipe.h"
#include "random/worker.h"

namespace trefoil::random {

struct Verdict {
  enum Kind { right, wrong, refused, crashed, hung, kind_count };
  static constexpr const char* names[kind_count] = {"right", "wrong", "refused", "crashed", "hung"};

  Kind kind;
  std::string detail;

  std::string describe() const { return names[kind] + (": " + detail); }
};

// Compares the device with the model, in a process of its own.
class Checker {
 public:
  // Throws std::runtime_error if there is no device.
  // `plan` is one to force on lanepipe. With the first, a right verdict says how many there are.
  explicit Checker(std::chrono::seconds limit, const std::string& build_options = "",
                   std::optional<unsigned> plan = {});

  const std::string& device_name() const { return device_name_; }
  Topics device_topics() const { return device_topics_; }

  Verdict check(const Recipe& recipe);
  // Leaves out each part in turn, for good if the kernel still fails in the same way.
  Recipe shrink(Recipe recipe, Verdict::Kind kind);

 private:
  Worker worker_;
  std::string device_name_;
  Topics device_topics_;
};

}  // namespace trefoil::random
