#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "drivers/lanepipe/runtime/tuner.h"
#include "util/digest.h"

namespace trefoil::lanepipe {

// What all plans of a variant start from.
struct Specialized {
  Shader shader;
  Variant variant;
};

// One variant of a kernel, and what its launches have shown. Thread-safe.
class Specialization : public std::enable_shared_from_this<Specialization> {
 public:
  Specialization(std::shared_ptr<const nir_shader> shader, const Digest& digest, Variant variant);

  const Variant variant;

  std::shared_ptr<Specialization> for_arguments(const FixedArguments& fixed) const;

  std::string_view name() const;
  bool flushes_denormals() const;
  // It is made again once nobody holds it.
  std::shared_ptr<const Specialized> specialized();

  // Null until make_tuner().
  Tuner* tuner() const { return made_; }
  // Takes the plans from the disk cache, or makes them. Gives what it has specialized for that,
  // which is worth holding while the first code is made.
  std::shared_ptr<const Specialized> make_tuner();

  // The variant's entries in the disk cache. None is found while a debug topic wants to see it
  // made.
  std::optional<std::string> recall(std::string_view subject) const;
  void remember(std::string_view subject, std::string_view entry) const;

  // Negative until a launch has been timed.
  std::atomic<double> nanoseconds_per_item = -1;

 private:
  std::shared_ptr<const nir_shader> shader_;
  Digest digest_;
  std::mutex specializing_;
  std::weak_ptr<const Specialized> specialized_;
  std::mutex planning_;
  std::optional<Tuner> tuner_;
  std::atomic<Tuner*> made_ = nullptr;
};

}  // namespace trefoil::lanepipe
