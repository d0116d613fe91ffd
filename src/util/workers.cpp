#include "util/workers.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "util/thread_pool.h"
#include "util/u_thread.h"

namespace trefoil {
namespace {

using Clock = std::chrono::steady_clock;

// A thread looks out this long before it sleeps, and lets others have its core this often
// meanwhile.
constexpr std::chrono::microseconds patience{100};
constexpr std::chrono::microseconds between_yields{8};

void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // The instruction `yield` takes no time on a core with one thread.
#endif
}

template <typename Condition>
bool spin_until(Condition condition) {
  if (condition()) return true;
  const auto start = Clock::now();
  for (auto due = start + between_yields; !condition(); relax()) {
    const auto now = Clock::now();
    if (now < due) continue;
    if (now > start + patience) return false;
    std::this_thread::yield();
    due = now + between_yields;
  }
  return true;
}

}  // namespace

Workers::Workers() : presences_(thread_count() - 1) {}

Workers& Workers::instance() {
  // Never destroyed, since its threads outlive static destructors. A forked child has none of
  // those threads and may have inherited a held lock, so it starts afresh.
  static Workers* workers = [] {
    pthread_atfork(nullptr, nullptr, [] { workers = new Workers; });
    return new Workers;
  }();
  return *workers;
}

bool Workers::are_awake() {
  const Workers& workers = instance();
  return workers.numbered_.load(std::memory_order_relaxed) >
         workers.sleepers_.load(std::memory_order_relaxed);
}

// A thread that cannot be started only costs speed: the others take its share.
void Workers::start() {
  const auto body = [](void* workers) -> int {
    static_cast<Workers*>(workers)->serve();
    return 0;
  };
  for (size_t count = 0; count < presences_.size(); ++count) {
    if (thrd_t thread{}; u_thread_create(&thread, body, this) == thrd_success) thrd_detach(thread);
  }
}

Workers::Offer::Offer(Job& job) {
  for (Job* none = nullptr; !workers_.slots_.at(slot_).job.compare_exchange_strong(none, &job);) {
    if (++slot_ == most_jobs) return;
    none = nullptr;
  }
  ticket_ = ++workers_.tickets_;
  workers_.slots_.at(slot_).ticket = ticket_;
  if (!workers_.started_.test() && !workers_.started_.test_and_set()) workers_.start();
  if (workers_.sleepers_ == 0) return;
  // One that has counted itself holds the lock until it sleeps.
  { const std::scoped_lock lock(workers_.mutex_); }
  workers_.offered_.notify_all();
}

Workers::Offer::~Offer() {
  if (ticket_ == 0) return;
  Slot& slot = workers_.slots_.at(slot_);
  slot.ticket.exchange(0);
  const auto all_left = [&] {
    return std::ranges::none_of(workers_.presences_,
                                [&](const Presence& each) { return each.ticket == ticket_; });
  };
  if (!spin_until(all_left)) {
    std::unique_lock lock(workers_.mutex_);
    ++workers_.waiting_owners_;
    workers_.left_.wait(lock, all_left);
    --workers_.waiting_owners_;
  }
  slot.job.store(nullptr, std::memory_order_release);
}

bool Workers::has_news(const Tickets& seen) const {
  return !std::ranges::equal(slots_, seen, [](const Slot& slot, uint64_t known) {
    const uint64_t ticket = slot.ticket;
    return ticket == 0 || ticket == known;
  });
}

// The worker shows itself before it looks again, and the owner closes the job before it looks for
// workers, so at least one of them sees the other. Plain atomic stores would do on any processor,
// but qemu lets a later load pass them.
void Workers::enter(Slot& slot, uint64_t ticket, unsigned worker) {
  Presence& presence = presences_[worker - 1];
  presence.ticket.exchange(ticket);
  if (slot.ticket == ticket) slot.job.load()->help(worker);
  presence.ticket.exchange(0);
  if (waiting_owners_ == 0) return;
  { const std::scoped_lock lock(mutex_); }
  left_.notify_all();
}

void Workers::serve() {
  u_thread_setname("trefoil-worker");
  const unsigned worker = ++numbered_;
  Tickets seen{};
  const auto news = [&] { return has_news(seen); };
  while (true) {
    if (!spin_until(news)) {
      std::unique_lock lock(mutex_);
      ++sleepers_;
      offered_.wait(lock, news);
      --sleepers_;
    }
    // Jobs that are open together get different workers first.
    for (size_t step = 0; step < most_jobs; ++step) {
      const size_t index = (worker + step) % most_jobs;
      const uint64_t ticket = slots_.at(index).ticket;
      if (ticket == 0 || ticket == seen.at(index)) continue;
      seen.at(index) = ticket;
      enter(slots_.at(index), ticket, worker);
    }
  }
}

}  // namespace trefoil
