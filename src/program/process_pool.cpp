#include "program/process_pool.h"

#include <pthread.h>

#include <algorithm>
#include <system_error>

#include "program/log.h"
#include "program/spawn.h"
#include "util/machine.h"
#include "util/made_once.h"

namespace trefoil::compiler {
namespace {

Response failure(std::string_view reason, std::string_view last_words = {}) {
  Log log;
  // A process that stops at one of its limits has written a whole message of its own.
  if (last_words.find("error: ") == std::string_view::npos) log.error({}, reason);
  log.append(last_words);
  return {.log = log.text(), .cacheable = false};
}

// The process answers at once with an empty message, which tells one that died of this request
// from one that was gone before.
bool submit(Channel& channel, const std::string& request) {
  std::error_code error;
  const bool sent =
      channel.send(std::filesystem::current_path(error).native()) && channel.send(request);
  return channel.receive() && sent;
}

}  // namespace

// The right to use one process. `channel` is null if none was idle.
class ProcessPool::Lease {
 public:
  explicit Lease(ProcessPool& pool) : pool_(pool) {
    const unsigned most = made_once([] { return std::max(2U, usable_processors()); });
    std::unique_lock lock(pool.mutex_);
    pool.returned_.wait(lock, [&] { return pool.busy_ < most; });
    pool.idle_.reserve(most);
    ++pool.busy_;
    if (pool.idle_.empty()) return;
    channel = std::move(pool.idle_.back());
    pool.idle_.pop_back();
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    const std::lock_guard lock(pool_.mutex_);
    // After an exception, half a message may be left in the channel.
    if (channel && std::uncaught_exceptions() == exceptions_) {
      pool_.idle_.push_back(std::move(channel));
    }
    --pool_.busy_;
    pool_.returned_.notify_one();
  }

  std::unique_ptr<Channel> channel;

 private:
  ProcessPool& pool_;
  int exceptions_ = std::uncaught_exceptions();
};

ProcessPool& ProcessPool::instance() {
  static ProcessPool* pool = nullptr;
  return *made_once([] {
    pool = new ProcessPool;
    pthread_atfork([] { pool->mutex_.lock(); }, [] { pool->mutex_.unlock(); },
                   [] {
                     // The processes are the parent's, as are the threads that wait for them.
                     pool->idle_.clear();
                     new (pool) ProcessPool;
                   });
    return pool;
  });
}

void ProcessPool::start_one() {
  const std::lock_guard lock(mutex_);
  if (busy_ != 0 || !idle_.empty()) return;
  try {
    idle_.push_back(spawn_helper(*helper_path()));
  } catch (const std::system_error&) {
    // The first build tries again, and has a log for the reason.
  }
}

Response ProcessPool::run(const std::string& encoded_request) {
  Lease lease(*this);
  auto& channel = lease.channel;
  bool accepted = channel && submit(*channel, encoded_request);
  if (!accepted) {
    channel.reset();
    try {
      channel = spawn_helper(*helper_path());
    } catch (const std::system_error& error) {
      return failure(error.what());
    }
    accepted = submit(*channel, encoded_request);
  }
  if (accepted) {
    if (const auto reply = channel->receive()) return decode_response(*reply);
  }
  const auto dead = std::move(channel);
  return failure("the compiler process ended before it finished", dead->stray_text());
}

}  // namespace trefoil::compiler
