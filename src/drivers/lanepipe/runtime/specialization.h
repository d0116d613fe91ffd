#pragma once

#include <array>
#include <atomic>
#include <functional>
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

// What is known of a piece of code before LLVM has begun on it.
struct Outline {
  Plan plan;
  Footprint footprint;
  bool gives_up = false;
};

struct Code : Outline {
  LoadedObject object;
};

// The machine code of one variant, and what its launches have shown. Thread-safe.
class Specialization {
 public:
  Specialization(const nir_shader& shader, const Digest& digest, Variant variant);

  const Variant variant;

  bool flushes_denormals() const;
  // Null until it is made.
  const Code* code(Style style) const { return slots_.at(size_t(style)).made; }
  // Takes it from the disk cache or compiles it, unless it is made. If it has to be compiled,
  // `outlined` is called before most of the work.
  const Code& make(Style style, const std::function<void(const Outline&)>& outlined = {});

  // Negative until a launch has been timed.
  std::atomic<double> nanoseconds_per_item = -1;
  // Optimistic code gives up so often that careful code is worth making.
  std::atomic<bool> guesses_fail = false;

 private:
  struct StyleSlot {
    std::mutex mutex;
    std::optional<Code> code;
    std::atomic<const Code*> made = nullptr;
  };

  std::string compile(Style style, const std::function<void(const Outline&)>& outlined) const;

  const nir_shader& shader_;
  const Digest& digest_;
  std::array<StyleSlot, 3> slots_;
};

}  // namespace trefoil::lanepipe
