#include "util/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "util/machine.h"
#include "util/made_once.h"
#include "util/settings.h"
#include "util/u_thread.h"

namespace trefoil {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;
using std::chrono::nanoseconds;

namespace {

// Waking a sleeping thread costs about this much, so shorter work stays on the caller.
constexpr microseconds worth_sharing{12};
// Launches often come in series, so a thread looks out this long before it sleeps.
constexpr microseconds patience{100};
constexpr microseconds shortest_chunk{4};
constexpr uint64_t most_chunks_per_share = 48;
constexpr unsigned most_threads = 1024;

template <typename Condition>
bool spin_until(Condition condition) {
  const auto deadline = Clock::now() + patience;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

class Pool {
 public:
  static Pool& instance();

  void offer(ParallelJob& job);
  // Returns once no pool thread is in the job.
  void withdraw(ParallelJob& job);

 private:
  Pool() = default;
  void serve();

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable left_;
  std::vector<ParallelJob*> jobs_;
  std::atomic<uint64_t> offers_ = 0;
  std::atomic<unsigned> named_threads_ = 0;
  bool started_ = false;
};

}  // namespace

class ParallelJob {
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
    if (!shares_.empty()) Pool::instance().withdraw(*this);
    if (failure_) std::rethrow_exception(failure_);
    return (Clock::now() - start_) * std::max<size_t>(shares_.size(), 1);
  }

  void help(unsigned thread) { take_part(Claims(*this, thread % shares_.size(), false)); }

  size_t seats() const { return shares_.size() - 1; }

  std::atomic<unsigned> helpers = 0;

 private:
  friend class Claims;

  // A thread keeps the same share from launch to launch, and so finds its data in its cache.
  struct alignas(64) Share {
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

  // While the job is not shared, it goes in a few pieces, so that a wrong guess shows early.
  std::optional<Interval> next_alone() {
    const uint64_t left = count_ - done_alone_;
    if (left == 0) return std::nullopt;
    if (done_alone_ != 0) expected_ = Clock::now() - start_;
    if (left > 1 && threads_ > 1 && (expected_ > worth_sharing || dealing_ == Dealing::in_order)) {
      share(left);
      return std::nullopt;
    }
    const uint64_t size = std::clamp(std::max(done_alone_ * 3, count_ / 16), uint64_t{1}, left);
    done_alone_ += size;
    return Interval{done_alone_ - size, done_alone_};
  }

  void share(uint64_t left) {
    shares_ = std::vector<Share>(std::min<uint64_t>(threads_, left));
    if (dealing_ == Dealing::in_order) {
      // The others find their own shares empty, and so all take from this one.
      shares_[0].end = count_;
    } else {
      divide(left);
    }
    Pool::instance().offer(*this);
  }

  void divide(uint64_t left) {
    const uint64_t threads = shares_.size();
    const uint64_t chunks = std::clamp<uint64_t>(expected_ / shortest_chunk, threads * 2,
                                                 threads * most_chunks_per_share);
    chunk_ = std::max<uint64_t>(left / chunks, 1);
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
  std::vector<Share> shares_;
};

std::optional<Interval> Claims::next() {
  if (owner_ && job_.shares_.empty()) {
    if (auto range = job_.next_alone()) return range;
  }
  for (; emptied_ < job_.shares_.size(); ++emptied_) {
    auto& share = job_.shares_[(share_ + emptied_) % job_.shares_.size()];
    const uint64_t next = share.next.load(std::memory_order_relaxed);
    if (next >= share.end) continue;
    // Chunks shrink towards the end, so that all threads finish together.
    const uint64_t size = std::clamp((share.end - next) / 4, (job_.chunk_ + 3) / 4, job_.chunk_);
    const uint64_t begin = share.next.fetch_add(size, std::memory_order_relaxed);
    if (begin < share.end) return Interval{begin, std::min(begin + size, share.end)};
  }
  return std::nullopt;
}

Pool& Pool::instance() {
  // Never destroyed, since its threads outlive static destructors. A forked child has none of
  // those threads and may have inherited a held lock, so it starts afresh.
  static Pool* pool = [] {
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
  }();
  return *pool;
}

void Pool::offer(ParallelJob& job) {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(&job);
    if (!std::exchange(started_, true)) {
      // A thread that cannot be started only costs speed: the others take its share.
      for (unsigned index = 1; index < thread_count(); ++index) {
        const auto body = [](void* pool) -> int {
          static_cast<Pool*>(pool)->serve();
          return 0;
        };
        if (thrd_t thread{}; u_thread_create(&thread, body, this) == thrd_success) {
          thrd_detach(thread);
        }
      }
    }
    ++offers_;
  }
  offered_.notify_all();
}

void Pool::withdraw(ParallelJob& job) {
  {
    const std::scoped_lock lock(mutex_);
    std::erase(jobs_, &job);
  }
  const auto all_left = [&] { return job.helpers == 0; };
  if (spin_until(all_left)) return;
  std::unique_lock lock(mutex_);
  left_.wait(lock, all_left);
}

void Pool::serve() {
  u_thread_setname("trefoil-worker");
  const unsigned thread = ++named_threads_;
  std::unique_lock lock(mutex_);
  while (true) {
    if (jobs_.empty()) {
      const uint64_t seen = offers_;
      const auto offered = [&] { return offers_ != seen; };
      lock.unlock();
      spin_until(offered);
      lock.lock();
      offered_.wait(lock, offered);
      continue;
    }
    ParallelJob* job = jobs_[thread % jobs_.size()];
    if (++job->helpers == job->seats()) std::erase(jobs_, job);
    lock.unlock();
    job->help(thread);
    lock.lock();
    // Nothing of it is left to claim. Its owner may end it as soon as the last helper has left.
    std::erase(jobs_, job);
    if (--job->helpers == 0) left_.notify_all();
  }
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
