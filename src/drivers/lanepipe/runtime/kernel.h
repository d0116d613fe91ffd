#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <mutex>

#include "drivers/lanepipe/runtime/specialization.h"

namespace trefoil::lanepipe {

// A compute state. Thread-safe.
class ComputeKernel {
 public:
  // A program that tunes itself may try thousands of group sizes. Past this many variants the one
  // that was used longest ago is dropped, and comes from the disk cache if it is needed again.
  static constexpr size_t most_variants = 64;

  // Takes over the shader, which has been finalized.
  explicit ComputeKernel(nir_shader* shader);

  unsigned private_bytes() const;
  unsigned subgroup_size() const { return traits_.subgroup_size; }
  // As lanepipe::prepare(), lanepipe::launch() and lanepipe::plan().
  void prepare(const BoundLaunch& launch);
  std::chrono::nanoseconds run(const BoundLaunch& launch);
  Start plan(const BoundLaunch& launch, size_t argument_bytes);

 private:
  bool keeps_to_one_thread() const;
  uint64_t shared_bytes(const BoundLaunch& launch) const;
  std::shared_ptr<Specialization> specialization(Variant variant);

  std::shared_ptr<const nir_shader> shader_;
  Traits traits_;
  Digest digest_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Specialization>> specializations_;  // The latest used is first.
};

}  // namespace trefoil::lanepipe
