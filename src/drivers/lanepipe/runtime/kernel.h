#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "drivers/lanepipe/analysis/plan.h"
#include "drivers/lanepipe/emit/emit.h"
#include "drivers/lanepipe/jit.h"
#include "drivers/lanepipe/variant.h"
#include "util/digest.h"

namespace trefoil::lanepipe {

using Shader = std::unique_ptr<nir_shader, void (*)(void*)>;

struct Code {
  Plan plan;
  Footprint footprint;
  LoadedObject object;
};

// The machine code of one variant, and what its launches have shown. Thread-safe.
class Specialization {
 public:
  Specialization(const nir_shader& shader, const Digest& digest, Variant variant);

  const Variant variant;

  bool flushes_denormals() const;
  // Comes from the disk cache, or is compiled, when it is first asked for.
  const Code& code(Style style);
  const Code* code_if_made(Style style) const { return made_.at(size_t(style)); }

  // Negative until a launch has been timed.
  std::atomic<double> nanoseconds_per_item = -1;
  std::atomic<int64_t> nanoseconds_compiling = 0;
  // Optimistic code gives up so often that careful code is worth making.
  std::atomic<bool> guesses_fail = false;

 private:
  std::string compile(Style style) const;

  const nir_shader& shader_;
  const Digest& digest_;
  std::mutex mutex_;
  std::array<std::optional<Code>, 3> codes_;
  std::array<std::atomic<const Code*>, 3> made_{};
};

// A compute state. Thread-safe.
class Kernel {
 public:
  // Takes over the shader, which has been finalized.
  explicit Kernel(nir_shader* shader);

  unsigned private_bytes() const;
  // Throws where memory or code cannot be had.
  void run(const Launch& launch);

 private:
  Specialization& specialization(Variant variant);

  Shader shader_;
  Traits traits_;
  Digest digest_;
  std::mutex mutex_;
  std::list<Specialization> specializations_;
};

}  // namespace trefoil::lanepipe
