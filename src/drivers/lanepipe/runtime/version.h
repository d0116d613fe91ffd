#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "drivers/lanepipe/emit/emit.h"
#include "drivers/lanepipe/jit.h"
#include "drivers/lanepipe/loaded_object.h"
#include "drivers/lanepipe/plan/plan.h"

namespace trefoil::lanepipe {

class Specialization;

// What is known of a piece of code before LLVM has begun on it.
struct Outline {
  Footprint footprint;
  bool gives_up = false;
};

struct Code : Outline {
  std::chrono::nanoseconds compiling;  // What it took, in whichever process made it.
  LoadedObject object;
};

// The machine code of one plan. Thread-safe.
class Version {
 public:
  using Outlined = std::function<void(const Outline&)>;

  Version(Specialization& owner, const Plan& plan) : plan(plan), owner_(owner) {}

  const Plan plan;

  Specialization& owner() const { return owner_; }
  std::string text() const;

  // Null until it is made.
  const Code* code(Style style) const { return slots_.at(size_t(style)).made; }
  // Takes it from the disk cache or compiles it, unless it is made. If it has to be compiled,
  // `outlined` is called before most of the work.
  const Code& make(Style style, const Outlined& outlined = {});

  // Optimistic code gives up so often that careful code is worth making.
  std::atomic<bool> guesses_fail = false;

 private:
  struct StyleSlot {
    std::mutex mutex;
    std::optional<Code> code;
    std::atomic<const Code*> made = nullptr;
  };

  std::string compile(Style style, const Outlined& outlined) const;

  Specialization& owner_;
  std::array<StyleSlot, 3> slots_;
};

// The style that runs most of a launch.
Style first_style(const Variant& variant);

// `variant` is the one that the shader was specialized for.
Treatment treatment_for(const Arrangement& arranged, const Variant& variant);

}  // namespace trefoil::lanepipe
