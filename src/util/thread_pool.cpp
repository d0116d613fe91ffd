#include "util/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>
#include <utility>
#include <vector>

#include "util/machine.h"
#include "util/made_once.h"
#include "util/settings.h"
#include "util/workers.h"

namespace trefoil {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;
using std::chrono::nanoseconds;

namespace {

// Waking a sleeping thread costs about this much, so shorter work stays on the caller.
constexpr microseconds worth_sharing{12};
// The same for one that is looking out, and the least that each further thread must get.
constexpr microseconds worth_handing_over{3};
constexpr nanoseconds shortest_share{700};
constexpr microseconds shortest_chunk{4};
constexpr uint64_t most_chunks_per_share = 48;
constexpr unsigned most_threads = 1024;

}  // namespace

class ParallelJob final : public Workers::Job {
 public:
  ParallelJob(uint64_t count, const Sharing& sharing, const Participant& participant)
      : participant_(participant),
        count_(count),
        expected_(sharing.expected),
        dealing_(sharing.dealing),
        threads_(
            std::min(sharing.most_threads ? sharing.most_threads : most_threads, thread_count())) {}

  nanoseconds run() {
    take_part(Claims(*this, 0, true));
    const nanoseconds own = Clock::now() - start_;
    offer_.reset();
    if (failure_) std::rethrow_exception(failure_);
    // By the owner's pace, since counting every thread's overhead would make short work look long.
    const double threads = double(count_) / double(std::max<uint64_t>(owners_part_, 1));
    return nanoseconds(int64_t(double(own.count()) * std::clamp<double>(threads, 1, threads_)));
  }

  void help(unsigned worker) noexcept override {
    // With a thread limit, jobs side by side must not all want the first few workers.
    const unsigned seat = threads_ == thread_count() ? worker : ++seats_taken_;
    if (seat < shares_.size()) take_part(Claims(*this, seat, false));
  }

 private:
  friend class Claims;

  // A thread keeps the same share from launch to launch, and so finds its data in its cache.
  struct alignas(unshared_bytes) Share {
    std::atomic<uint64_t> next;
    uint64_t end;
  };

  void take_part(Claims claims) noexcept {
    try {
      participant_(claims);
    } catch (...) {
      if (!failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  bool is_worth_sharing() const {
    return expected_ > worth_sharing || dealing_ == Dealing::in_order ||
           (expected_ > worth_handing_over && Workers::are_awake());
  }

  // While the job is not shared, it goes in a few pieces, so that a wrong guess shows early.
  std::optional<Interval> next_alone() {
    const uint64_t left = count_ - done_alone_;
    if (left == 0) return std::nullopt;
    if (done_alone_ != 0) expected_ = Clock::now() - start_;
    if (left > 1 && threads_ > 1 && is_worth_sharing()) {
      share(left);
      return std::nullopt;
    }
    const uint64_t size = std::clamp(std::max(done_alone_ * 3, count_ / 16), uint64_t{1}, left);
    done_alone_ += size;
    return Interval{done_alone_ - size, done_alone_};
  }

  void share(uint64_t left) {
    uint64_t threads = std::min<uint64_t>(threads_, left);
    // In powers of two, so that the shares seldom move.
    const auto busy = std::bit_floor(uint64_t(expected_ / shortest_share));
    if (dealing_ == Dealing::shares && expected_ < threads * shortest_share)
      threads = std::min(threads, busy);
    shares_ = std::vector<Share>(threads);
    if (dealing_ == Dealing::in_order) {
      // The others find their own shares empty, and so all take from this one.
      shares_[0].end = count_;
    } else {
      divide(left);
    }
    offer_.emplace(*this);
  }

  void divide(uint64_t left) {
    const uint64_t threads = shares_.size();
    const uint64_t chunks =
        std::clamp<uint64_t>(expected_ / shortest_chunk, threads, threads * most_chunks_per_share);
    chunk_ = (left + chunks - 1) / chunks;
    // Below that, the claims would cost more than an even end saves.
    least_chunk_ = expected_ < threads * shortest_chunk ? (chunk_ + 1) / 2 : (chunk_ + 3) / 4;
    uint64_t begin = done_alone_;
    for (uint64_t index = 0; index < threads; ++index) {
      shares_[index].next = begin;
      begin += left / threads + (index < left % threads);
      shares_[index].end = begin;
    }
  }

  const Participant& participant_;
  uint64_t count_;
  nanoseconds expected_;
  Dealing dealing_;
  unsigned threads_;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
  Clock::time_point start_ = Clock::now();
  uint64_t done_alone_ = 0;
  uint64_t chunk_ = 1;
  uint64_t least_chunk_ = 1;
  std::vector<Share> shares_;
  alignas(unshared_bytes) uint64_t owners_part_ = 0;
  std::atomic<unsigned> seats_taken_ = 0;
  std::optional<Workers::Offer> offer_;
};

std::optional<Interval> Claims::next() {
  if (!job_) return std::exchange(whole_, std::nullopt);
  const std::optional<Interval> chunk = claim();
  if (chunk && owner_) job_->owners_part_ += chunk->size();
  return chunk;
}

std::optional<Interval> Claims::claim() {
  if (owner_ && job_->shares_.empty()) {
    if (auto range = job_->next_alone()) return range;
  }
  for (; emptied_ < job_->shares_.size(); ++emptied_) {
    auto& share = job_->shares_[(share_ + emptied_) % job_->shares_.size()];
    const uint64_t next = share.next.load(std::memory_order_relaxed);
    if (next >= share.end) continue;
    // Chunks shrink towards the end, so that all threads finish together.
    const uint64_t size = std::clamp((share.end - next) / 4, job_->least_chunk_, job_->chunk_);
    const uint64_t begin = share.next.fetch_add(size, std::memory_order_relaxed);
    if (begin < share.end) return Interval{begin, std::min(begin + size, share.end)};
  }
  return std::nullopt;
}

unsigned thread_count() {
  return made_once([] {
    const unsigned asked = settings().cpu_threads;
    return std::min(asked ? asked : usable_processors(), most_threads);
  });
}

nanoseconds share_out(uint64_t count, const Sharing& sharing, const Participant& participant) {
  return ParallelJob(count, sharing, participant).run();
}

}  // namespace trefoil
