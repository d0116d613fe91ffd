#include "drivers/lanepipe/runtime/dispatch.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <future>

#include "drivers/lanepipe/runtime/groups.h"
#include "drivers/lanepipe/runtime/specialization.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"
#include "util/default_arithmetic.h"

namespace trefoil::lanepipe {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

// While plans compete, a long launch is cut into pieces of about this length, so that a slow rival
// costs little.
constexpr double piece_nanoseconds = 3e6;
constexpr uint64_t most_pieces = 32;
// A piece has this many gangs or groups for each thread, or their ends would weigh too much.
constexpr uint64_t least_for_each_thread = 16;
constexpr uint64_t widest_gang = 64;
// No other thread is asked to help with so little.
constexpr double brief_nanoseconds = 2000;

uint64_t read_clock() { return nanoseconds(Clock::now().time_since_epoch()).count(); }

void refute(const char* claim, uint64_t lanes) {
  if (lanes == 0) return;
  std::fprintf(stderr, "trefoil: %s\n  in the gang's lanes 0x%" PRIx64 "\n", claim, lanes);
  std::abort();
}

// The work of a flat launch in positions, and of any other in work-groups along one line.
Box box_of(const Variant& variant, const Frame& frame) {
  const auto& [x, y, z] = variant.axes;
  const auto items = [&](unsigned axis) {
    return uint64_t{frame.block.at(axis)} * frame.grid.at(axis);
  };
  if (variant.walk == Walk::flat) return {{{0, items(x)}, {0, items(y)}, {0, items(z)}}};
  return {{{0, uint64_t{frame.grid[0]} * frame.grid[1] * frame.grid[2]}, {0, 1}, {0, 1}}};
}

double volume(const Box& box) {
  return double(box[0].size()) * double(box[1].size()) * double(box[2].size());
}

// The first code's outline tells whether narrow code is needed, and another thread can make that
// while LLVM works on the first.
Version& make_first_code(Specialization& specialization, const Frame& frame,
                         unsigned most_threads) {
  const auto held = specialization.make_tuner();
  Version& version = specialization.tuner()->champion(frame.arguments);
  const Variant& variant = specialization.variant;
  const bool flat = variant.walk == Walk::flat;
  std::promise<bool> promise;
  std::future<bool> needs_narrow = promise.get_future();
  std::once_flag told;
  const auto tell = [&](bool needed) { std::call_once(told, [&] { promise.set_value(needed); }); };
  const auto make_first = [&] {
    const auto at_last = llvm::make_scope_exit([&] { tell(false); });
    version.make(first_style(variant), [&](const Outline& outline) {
      tell(flat && needs_narrow_code(version.plan, outline,
                                     tiling_for(version.plan, box_of(variant, frame))));
    });
  };
  const Sharing sharing{.dealing = Dealing::in_order, .most_threads = most_threads};
  share_out(flat ? 2 : 1, sharing, [&](Claims& claims) {
    while (const auto steps = claims.next()) {
      if (steps->begin == 0) make_first();
      if (steps->end == 2 && needs_narrow.get()) version.make(Style::narrow);
    }
  });
  return version;
}

// One thread's work. Its claims are of tiles, or else of work-groups from `first_group` on.
void take_part(Claims& claims, Version& version, const Frame& frame, uint64_t shared_bytes,
               const Tiling& tiling, uint64_t first_group, uint32_t band) {
  const Specialization& specialization = version.owner();
  const DefaultArithmetic arithmetic;
  if (specialization.flushes_denormals()) arithmetic.flush_denormals();
  if (specialization.variant.walk != Walk::flat) {
    return run_groups(claims, version, frame, shared_bytes, first_group, band);
  }
  run_tiles(claims, version, frame, tiling);
  // Stores past the cache are ordered by nothing less.
  if (specialization.variant.beyond_cache) std::atomic_thread_fence(std::memory_order_seq_cst);
}

class Dispatch {
 public:
  Dispatch(Specialization& specialization, const Frame& frame, unsigned most_threads)
      : specialization_(specialization),
        variant_(specialization.variant),
        frame_(frame),
        most_threads_(most_threads),
        whole_(box_of(variant_, frame)) {
    if (Tuner* tuner = specialization.tuner()) champion_ = &tuner->champion(frame.arguments);
    if (!champion_ || !champion_->code(first_style(variant_))) {
      timed([&] { champion_ = &make_first_code(specialization, frame, most_threads); });
    }
  }

  nanoseconds compiling{};

  Version& champion() const { return *champion_; }
  Tiling prepare() { return prepare(*champion_, whole_); }
  bool is_brief() const { return expected_nanoseconds(whole_) < brief_nanoseconds; }

  // Makes whatever else the box needs.
  Tiling prepare(Version& version, const Box& box) {
    if (!version.code(first_style(variant_))) timed([&] { version.make(first_style(variant_)); });
    if (variant_.walk != Walk::flat) return {};
    const Tiling tiling = tiling_for(version.plan, box);
    if (!version.code(Style::narrow) &&
        needs_narrow_code(version.plan, *version.code(Style::optimistic), tiling)) {
      timed([&] { version.make(Style::narrow); });
    }
    if (version.guesses_fail && !version.code(Style::careful)) {
      timed([&] { version.make(Style::careful); });
    }
    return tiling;
  }

  void run(uint64_t shared_bytes) {
    Tuner& tuner = *specialization_.tuner();
    if (!tuner.has_rival()) {
      return tuner.earn(run(*champion_, whole_, shared_bytes), frame_.arguments);
    }
    for (const Box& piece : pieces()) {
      tuner.race(frame_.arguments, [&](Version& version) {
        prepare(version, piece);
        const auto start = Clock::now();
        run(version, piece, shared_bytes);
        return double((Clock::now() - start).count()) / volume(piece);
      });
    }
  }

 private:
  void timed(llvm::function_ref<void()> work) {
    const auto start = Clock::now();
    work();
    compiling += Clock::now() - start;
  }

  // What has never run is taken for long unless it is tiny. A wrong guess is corrected in the
  // launch.
  double expected_nanoseconds(const Box& box) const {
    const double rate = specialization_.nanoseconds_per_item.load(std::memory_order_relaxed);
    return std::min(items(box) * (rate < 0 ? 50 : rate), 1e12);
  }

  double items(const Box& box) const {
    const auto& block = frame_.block;
    return volume(box) * (variant_.walk == Walk::flat ? 1 : block[0] * block[1] * block[2]);
  }

  std::vector<Box> pieces() const {
    const bool flat = variant_.walk == Walk::flat;
    const std::array<uint64_t, 3> steps{flat ? widest_gang : 1, widest_gang, 1};
    unsigned cut = 2;
    while (cut > 0 && whole_.at(cut).size() < 4 * steps.at(cut)) --cut;
    const double count = std::min(expected_nanoseconds(whole_) / piece_nanoseconds,
                                  volume(whole_) / double(least_for_each_thread * steps[0])) /
                         thread_count();
    const uint64_t end = whole_.at(cut).end;
    const uint64_t length =
        llvm::alignTo(llvm::divideCeil(end, uint64_t(std::clamp(count, 1.0, double{most_pieces}))),
                      steps.at(cut));
    std::vector<Box> pieces;
    for (uint64_t begin = 0; begin < end; begin += length) {
      pieces.emplace_back(whole_).at(cut) = {begin, std::min(begin + length, end)};
    }
    return pieces;
  }

  // Returns the time of all threads together.
  nanoseconds run(Version& version, const Box& box, uint64_t shared_bytes) {
    const bool flat = variant_.walk == Walk::flat;
    const Tiling tiling = prepare(version, box);
    // A group that waits for an earlier one should find it running or done.
    const Sharing sharing{nanoseconds(int64_t(expected_nanoseconds(box))),
                          variant_.waits ? Dealing::in_order : Dealing::shares, most_threads_};
    const auto work = [&](Claims& claims) {
      // The pieces of one launch must number its groups alike.
      take_part(claims, version, frame_, shared_bytes, tiling, box[0].begin,
                champion_->plan.tile_height);
    };
    const nanoseconds taken =
        share_out(flat ? tiling.count() : box[0].size(), sharing, std::cref(work));
    specialization_.nanoseconds_per_item.store(double(taken.count()) / items(box),
                                               std::memory_order_relaxed);
    return taken;
  }

  Specialization& specialization_;
  const Variant& variant_;
  const Frame& frame_;
  unsigned most_threads_;
  Box whole_;
  Version* champion_ = nullptr;
};

}  // namespace

ImageDescriptors descriptors_of(const Traits& traits, const BoundLaunch& launch) {
  ImageDescriptors images;
  for (unsigned index = 0; index < traits.textures; ++index)
    images.push_back(launch.textures.at(index).descriptor);
  for (unsigned index = 0; index < traits.images; ++index)
    images.push_back(launch.images.at(index).descriptor);
  return images;
}

Frame frame_of(const BoundLaunch& launch) {
  return {.arguments = launch.arguments,
          .bytes_ahead = launch.memory.bytes_ahead.data(),
          .block = launch.block,
          .grid = launch.grid,
          .read_clock = read_clock,
          .refute = refute};
}

void make_code(Specialization& specialization, const Frame& frame) {
  Dispatch(specialization, frame, 0).prepare();
}

nanoseconds dispatch(Specialization& specialization, const Frame& frame, uint64_t shared_bytes,
                     unsigned most_threads) {
  Dispatch dispatch(specialization, frame, most_threads);
  dispatch.run(shared_bytes);
  return dispatch.compiling;
}

std::optional<Shortcut> Shortcut::find(Specialization& specialization, const Frame& frame) {
  Dispatch dispatch(specialization, frame, 1);
  if (!dispatch.is_brief()) return std::nullopt;
  Shortcut found;
  found.version_ = &dispatch.champion();
  found.tiling_ = dispatch.prepare();
  const Variant& variant = specialization.variant;
  found.count_ =
      variant.walk == Walk::flat ? found.tiling_.count() : box_of(variant, frame)[0].size();
  return found;
}

void Shortcut::run(const Frame& frame, uint64_t shared_bytes) const {
  Claims all(count_);
  take_part(all, *version_, frame, shared_bytes, tiling_, 0, version_->plan.tile_height);
}

}  // namespace trefoil::lanepipe
