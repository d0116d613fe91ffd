#pragma once

// The threads behind share_out(). Launches often come in series of a few microseconds each, so
// while they do, handing one over takes no lock and no system call.

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

namespace trefoil {

// Data this far apart is in different cache lines. Those of Arm's processors have up to 256 bytes.
#ifdef __aarch64__
inline constexpr size_t unshared_bytes = 256;
#else
inline constexpr size_t unshared_bytes = 64;
#endif

class Workers {
 public:
  class Job {
   public:
    // Called at most once by each worker, with its number from 1 on.
    virtual void help(unsigned worker) noexcept = 0;

   protected:
    ~Job() = default;
  };

  // The job is open to the workers while this lives, unless too many others are. It ends once no
  // worker is in the job.
  class Offer {
   public:
    explicit Offer(Job& job);
    ~Offer();
    Offer(const Offer&) = delete;
    Offer& operator=(const Offer&) = delete;

   private:
    Workers& workers_ = instance();
    size_t slot_ = 0;
    uint64_t ticket_ = 0;
  };

  // Whether an offer would be seen at once.
  static bool are_awake();

 private:
  static constexpr size_t most_jobs = 8;

  struct Slot {
    std::atomic<uint64_t> ticket = 0;  // Never the same for two jobs. Zero while none is open.
    std::atomic<Job*> job = nullptr;
  };

  // The ticket of the job that a worker is in, or is about to enter.
  struct alignas(unshared_bytes) Presence {
    std::atomic<uint64_t> ticket = 0;
  };

  using Tickets = std::array<uint64_t, most_jobs>;

  Workers();
  static Workers& instance();

  void start();
  void serve();
  bool has_news(const Tickets& seen) const;
  void enter(Slot& slot, uint64_t ticket, unsigned worker);

  alignas(unshared_bytes) std::array<Slot, most_jobs> slots_;
  alignas(unshared_bytes) std::atomic<uint64_t> tickets_ = 0;
  alignas(unshared_bytes) std::atomic<unsigned> sleepers_ = 0;
  std::atomic<unsigned> waiting_owners_ = 0;
  std::atomic<unsigned> numbered_ = 0;
  std::atomic_flag started_;
  std::vector<Presence> presences_;
  std::mutex mutex_;  // Only for falling asleep.
  std::condition_variable offered_;
  std::condition_variable left_;
};

}  // namespace trefoil
