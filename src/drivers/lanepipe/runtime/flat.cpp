#include "drivers/lanepipe/runtime/flat.h"

#include <algorithm>

#include "drivers/lanepipe/runtime/refilled.h"
#include "drivers/lanepipe/runtime/workspace.h"
#include "llvm/Support/MathExtras.h"

namespace trefoil::lanepipe {
namespace {

class FlatRunner {
 public:
  FlatRunner(Version& version, const Frame& frame, const Tiling& tiling)
      : version_(version),
        code_(*version.code(Style::optimistic)),
        gang_(version.plan.gang),
        frame_(frame),
        tiling_(tiling) {
    // Every style has the same private memory for each work-item, and none has more work-items.
    workspace_.provide(frame_, 0, code_.footprint);
  }

  void run(Interval tiles) {
    const uint64_t across = tiling_.across();
    const uint64_t down = tiling_.down();
    while (tiles.begin < tiles.end) {
      const uint64_t column = tiles.begin % across;
      const uint64_t band = tiles.begin / across;
      const uint64_t count =
          tiling_.merges ? std::min(tiles.end - tiles.begin, across - column) : 1;
      const auto& [x, y, z] = tiling_.box;
      const uint64_t left = x.begin + column * tiling_.width;
      const uint64_t top = y.begin + band % down * tiling_.height;
      run_tile({left, std::min(left + count * tiling_.width, x.end)},
               {top, std::min(top + tiling_.height, y.end)}, z.begin + band / down);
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
      version_.code(Style::narrow)->object.entry()(&frame_, x.begin, x.end, row, z);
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
    const bool typical = failures_ > std::max(tolerated_failures, successes_ / 2) &&
                         (tiling_.box[1].size() < many_rows ||
                          failures_ * gang_.width() > 8 * tiling_.box[0].size());
    if (typical && gang_.parts() > 1) version_.guesses_fail.store(true, std::memory_order_relaxed);
    const Code* careful = version_.code(Style::careful);
    if (!careful) return run_narrow(x, {y, y + gang_.rows}, z);
    careful->object.entry()(&frame_, x.begin, x.end, y, z);
  }

  Version& version_;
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

}  // namespace

uint64_t Tiling::across() const { return llvm::divideCeil(box[0].size(), width); }
uint64_t Tiling::down() const { return llvm::divideCeil(box[1].size(), height); }

Tiling tiling_for(const Plan& plan, const Box& box) {
  const uint64_t threads = thread_count();
  const Gang& gang = plan.gang;
  Tiling tiling{box, plan.tile_width, plan.tile_height, false};
  // Large tiles must not leave threads idle.
  if (tiling.width != 0 && tiling.count() >= 4 * threads) return tiling;
  tiling = {box, gang.width(), gang.rows, true};
  return tiling.count() >= threads ? tiling : Tiling{box, gang.lanes, 1, true};
}

bool needs_narrow_code(const Plan& plan, const Outline& outline, const Tiling& tiling) {
  if (plan.approach.refills) return false;
  // A gang's sides are powers of two.
  return outline.gives_up ||
         ((tiling.box[0].size() | tiling.width) & (plan.gang.width() - 1)) != 0 ||
         ((tiling.box[1].size() | tiling.height) & (plan.gang.rows - 1)) != 0;
}

void run_tiles(Claims& claims, Version& version, const Frame& frame, const Tiling& tiling) {
  if (version.plan.approach.refills) {
    return RefilledRun(claims, tiling).run(*version.code(Style::optimistic), frame);
  }
  FlatRunner runner(version, frame, tiling);
  while (const auto tiles = claims.next()) runner.run(*tiles);
}

}  // namespace trefoil::lanepipe
