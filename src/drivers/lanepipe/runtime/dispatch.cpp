#include "drivers/lanepipe/runtime/dispatch.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <future>

#include "drivers/lanepipe/runtime/patience.h"
#include "drivers/lanepipe/runtime/specialization.h"
#include "drivers/lanepipe/runtime/workspace.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"
#include "util/default_arithmetic.h"
#include "util/thread_pool.h"

namespace trefoil::lanepipe {
namespace {

using llvm::divideCeil;

// The tiles of a flat launch, numbered with the first coordinate running fastest.
struct Tiling {
  std::array<uint64_t, 3> items;
  uint64_t width;
  uint64_t height;
  bool merges;  // Neighbouring tiles are better run as one, row by row.

  uint64_t across() const { return divideCeil(items[0], width); }
  uint64_t down() const { return divideCeil(items[1], height); }
  uint64_t count() const { return across() * down() * items[2]; }
};

Tiling tiling_for(const Plan& plan, const Variant& variant, const BoundLaunch& launch) {
  const auto& axes = variant.axes;
  const std::array items{launch.items(axes[0]), launch.items(axes[1]), launch.items(axes[2])};
  Tiling tiling{items, plan.tile_width, plan.tile_height, false};
  // Large tiles must not leave threads idle.
  if (plan.tile_width != 0 && tiling.count() >= 4 * uint64_t{thread_count()}) return tiling;
  tiling = {items, plan.gang.width(), plan.gang.rows, true};
  return tiling.count() >= thread_count() ? tiling : Tiling{items, plan.gang.lanes, 1, true};
}

// For the work-items that fill no whole gang, and for gangs that are given up.
bool needs_narrow_code(const Outline& outline, const Tiling& tiling) {
  const Gang& gang = outline.plan.gang;
  // A gang's sides are powers of two.
  return outline.gives_up || ((tiling.items[0] | tiling.width) & (gang.width() - 1)) != 0 ||
         ((tiling.items[1] | tiling.height) & (gang.rows - 1)) != 0;
}

// One thread's work on a flat launch: optimistic code where it can, and other code for the rest.
class FlatRunner {
 public:
  FlatRunner(Specialization& specialization, const Code& code, const Frame& frame,
             const Tiling& tiling)
      : specialization_(specialization),
        code_(code),
        gang_(code.plan.gang),
        frame_(frame),
        tiling_(tiling) {
    // Every style has the same private memory for each work-item, and none has more work-items.
    workspace_.provide(frame_, 0, code.footprint);
  }

  void run(Interval tiles) {
    const uint64_t across = tiling_.across();
    const uint64_t down = tiling_.down();
    while (tiles.begin < tiles.end) {
      const uint64_t column = tiles.begin % across;
      const uint64_t band = tiles.begin / across;
      const uint64_t count =
          tiling_.merges ? std::min(tiles.end - tiles.begin, across - column) : 1;
      const uint64_t top = band % down * tiling_.height;
      run_tile(
          {column * tiling_.width, std::min((column + count) * tiling_.width, tiling_.items[0])},
          {top, std::min(top + tiling_.height, tiling_.items[1])}, band / down);
      tiles.begin += count;
    }
  }

 private:
  // Below this many failures, compiling careful code would cost more than it saves.
  static constexpr uint64_t tolerated_failures = 64;

  void run_tile(Interval x, Interval y, uint64_t z) {
    if (tiling_.width >= gang_.width()) {
      const uint64_t whole = x.end - (x.end - x.begin) % gang_.width();
      for (; y.begin + gang_.rows <= y.end; y.begin += gang_.rows) {
        run_gangs({x.begin, whole}, y.begin, z);
        run_narrow({whole, x.end}, {y.begin, y.begin + gang_.rows}, z);
      }
    }
    run_narrow(x, y, z);
  }

  void run_narrow(Interval x, Interval y, uint64_t z) {
    for (uint64_t row = y.begin; x.begin < x.end && row < y.end; ++row) {
      specialization_.code(Style::narrow)->object.entry()(&frame_, x.begin, x.end, row, z);
    }
  }

  void run_gangs(Interval x, uint64_t y, uint64_t z) {
    while (x.begin < x.end) {
      if (skip_ == 0) {
        const uint64_t reached = code_.object.entry()(&frame_, x.begin, x.end, y, z);
        successes_ += (reached - x.begin) / gang_.width();
        if (reached != x.begin) streak_ = 0;
        if (reached == x.end) return;
        x.begin = reached;
        // Failures come in runs, and each wastes what was done before it.
        skip_ = streak_ / 2 + 1;
      }
      const uint64_t gangs = std::min(skip_, (x.end - x.begin) / gang_.width());
      const Interval given_up{x.begin, x.begin + gangs * gang_.width()};
      skip_ -= gangs;
      streak_ += gangs;
      failures_ += gangs;
      run_given_up(given_up, y, z);
      x.begin = given_up.end;
    }
  }

  void run_given_up(Interval x, uint64_t y, uint64_t z) {
    // The rows at an image's upper edge all fail before any succeeds, and must not count as
    // typical.
    const bool typical =
        failures_ > std::max(tolerated_failures, successes_ / 2) &&
        (!specialization_.variant.several_rows || failures_ * gang_.width() > 8 * tiling_.items[0]);
    if (typical && gang_.parts() > 1)
      specialization_.guesses_fail.store(true, std::memory_order_relaxed);
    const Code* careful = specialization_.code(Style::careful);
    if (!careful) return run_narrow(x, {y, y + gang_.rows}, z);
    careful->object.entry()(&frame_, x.begin, x.end, y, z);
  }

  Specialization& specialization_;
  const Code& code_;
  const Gang& gang_;
  Frame frame_;
  const Tiling& tiling_;
  Workspace workspace_;
  uint64_t successes_ = 0;
  uint64_t failures_ = 0;
  uint64_t streak_ = 0;
  uint64_t skip_ = 0;
};

void run_groups(Claims& claims, const Code& code, Frame frame, uint64_t shared_bytes) {
  Workspace workspace;
  workspace.provide(frame, shared_bytes, code.footprint);
  Patience patience;
  frame.patience = &patience;
  frame.patience_lasts = [](Patience* own, uint32_t gang, uint32_t tries) {
    return own->lasts(gang, tries);
  };
  const auto& grid = frame.grid;
  while (const auto groups = claims.next()) {
    const uint64_t row = groups->begin / grid[0];
    frame.group = {uint32_t(groups->begin % grid[0]), uint32_t(row % grid[1]),
                   uint32_t(row / grid[1])};
    for (uint64_t left = groups->end - groups->begin; left > 0; --left) {
      code.object.entry()(&frame, 0, 0, 0, 0);
      for (unsigned axis = 0; axis < 3 && ++frame.group.at(axis) == grid.at(axis); ++axis)
        frame.group.at(axis) = 0;
    }
  }
}

// Shares out the work with its time remembered.
template <typename Work>
void run_timed(Specialization& specialization, const BoundLaunch& launch, uint64_t count,
               const Work& work) {
  const double items = double(launch.items(0)) * double(launch.items(1)) * double(launch.items(2));
  // What has never run is taken for long unless it is tiny. A wrong guess is corrected in the
  // launch.
  const double rate = specialization.nanoseconds_per_item.load(std::memory_order_relaxed);
  const double expected = std::min(items * (rate < 0 ? 50 : rate), 1e12);
  // A group that waits for an earlier one should find it running or done.
  const Sharing sharing{std::chrono::nanoseconds(int64_t(expected)),
                        specialization.variant.waits ? Dealing::in_order : Dealing::shares,
                        launch.most_threads};
  const auto taken = share_out(count, sharing, [&](Claims& claims) {
    const DefaultArithmetic arithmetic;
    if (specialization.flushes_denormals()) arithmetic.flush_denormals();
    work(claims);
  });
  specialization.nanoseconds_per_item.store(double(taken.count()) / items,
                                            std::memory_order_relaxed);
}

void refute(const char* claim, uint64_t lanes) {
  if (lanes == 0) return;
  std::fprintf(stderr, "trefoil: %s\n  in the gang's lanes 0x%" PRIx64 "\n", claim, lanes);
  std::abort();
}

Style first_style(const Variant& variant) {
  return variant.walk == Walk::flat ? Style::optimistic : Style::careful;
}

// The first code's outline tells whether narrow code is needed, and another thread can make that
// while LLVM works on the first.
void make_first_code(Specialization& specialization, const BoundLaunch& launch) {
  const Variant& variant = specialization.variant;
  const bool flat = variant.walk == Walk::flat;
  std::promise<bool> promise;
  std::future<bool> needs_narrow = promise.get_future();
  std::once_flag told;
  const auto tell = [&](bool needed) { std::call_once(told, [&] { promise.set_value(needed); }); };
  const auto make_first = [&] {
    const auto at_last = llvm::make_scope_exit([&] { tell(false); });
    specialization.make(first_style(variant), [&](const Outline& outline) {
      tell(flat && needs_narrow_code(outline, tiling_for(outline.plan, variant, launch)));
    });
  };
  const Sharing sharing{.dealing = Dealing::in_order, .most_threads = launch.most_threads};
  share_out(flat ? 2 : 1, sharing, [&](Claims& claims) {
    while (const auto steps = claims.next()) {
      if (steps->begin == 0) make_first();
      if (steps->end == 2 && needs_narrow.get()) specialization.make(Style::narrow);
    }
  });
}

struct Preparation {
  const Code* first = nullptr;
  Tiling tiling{};  // Of a flat launch.
  std::chrono::nanoseconds compiling{};
};

Preparation prepare_launch(Specialization& specialization, const BoundLaunch& launch) {
  Preparation result;
  const auto timed = [&](const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    result.compiling += std::chrono::steady_clock::now() - start;
  };
  const Variant& variant = specialization.variant;
  const Style first = first_style(variant);
  if (!specialization.code(first)) timed([&] { make_first_code(specialization, launch); });
  result.first = specialization.code(first);
  if (variant.walk != Walk::flat) return result;

  result.tiling = tiling_for(result.first->plan, variant, launch);
  if (!specialization.code(Style::narrow) && needs_narrow_code(*result.first, result.tiling)) {
    timed([&] { specialization.make(Style::narrow); });
  }
  if (specialization.guesses_fail && !specialization.code(Style::careful)) {
    timed([&] { specialization.make(Style::careful); });
  }
  return result;
}

}  // namespace

void make_code(Specialization& specialization, const BoundLaunch& launch) {
  prepare_launch(specialization, launch);
}

std::chrono::nanoseconds dispatch(Specialization& specialization, const Traits& traits,
                                  const BoundLaunch& launch, uint64_t shared_bytes) {
  const Preparation prepared = prepare_launch(specialization, launch);
  llvm::SmallVector<ImageDescriptor, 8> images;
  for (unsigned index = 0; index < traits.textures; ++index)
    images.push_back(launch.textures.at(index).descriptor);
  for (unsigned index = 0; index < traits.images; ++index)
    images.push_back(launch.images.at(index).descriptor);
  const Frame frame{.arguments = launch.arguments,
                    .images = images.data(),
                    .block = launch.block,
                    .grid = launch.grid,
                    .refute = refute};
  const Code& code = *prepared.first;

  if (specialization.variant.walk != Walk::flat) {
    run_timed(specialization, launch, uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2],
              [&](Claims& claims) { run_groups(claims, code, frame, shared_bytes); });
    return prepared.compiling;
  }
  const Tiling& tiling = prepared.tiling;
  run_timed(specialization, launch, tiling.count(), [&](Claims& claims) {
    FlatRunner runner(specialization, code, frame, tiling);
    while (const auto tiles = claims.next()) runner.run(*tiles);
    // Stores past the cache are ordered by nothing less.
    if (specialization.variant.beyond_cache) std::atomic_thread_fence(std::memory_order_seq_cst);
  });
  return prepared.compiling;
}

}  // namespace trefoil::lanepipe
