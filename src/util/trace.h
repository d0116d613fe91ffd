#pragma once

// The timeline of TREFOIL_TRACE, in the Trace Event Format that Perfetto reads.

#include <unistd.h>

#include <cstdint>
#include <new>
#include <string>
#include <string_view>

#include "util/settings.h"

namespace trefoil::trace {

// Nanoseconds on the host's monotonic clock.
using Time = uint64_t;
Time now();

// A row of the timeline: a thread, or one that Entries::add_track() has made.
using Track = uint32_t;

struct Point {
  Track track;
  Time time;
};

// What a viewer shows of a selected slice.
class Details {
 public:
  Details& add(std::string_view name, std::string_view text);
  Details& add(std::string_view name, uint64_t number);
  Details& add_microseconds(std::string_view name, Time length);

 private:
  friend class Entries;

  std::string members_;
};

// Some entries that go to the file in one piece.
class Entries {
 public:
  Track add_track(std::string_view name);
  Track this_thread();

  // On one track, two slices must be apart or one within the other.
  void add_slice(std::string_view category, std::string_view name, Point start, Time end,
                 const Details& details);
  // A slice of this thread that starts now. It shows even if it never ends.
  void begin(std::string_view category, std::string_view name, const Details& details);
  void end();
  // The same for one that belongs to no thread, and may overlap others.
  void begin_wait(uint64_t id, std::string_view name, Time start, const Details& details);
  void end_wait(uint64_t id, std::string_view name, Time end);
  // From one slice to another, each given by its start.
  void add_arrow(Point from, Point to);

  void write() const;

 private:
  void add(char phase, std::string_view category, std::string_view name, Point point,
           std::string_view more, const Details& details = {});

  const pid_t process_ = getpid();
  std::string text_;
};

inline bool is_on() { return settings().trace_file.has_value(); }

// Has `fill` make some Entries, and writes them. Without memory for that, they are left out.
template <typename Fill>
void record(const Fill& fill) noexcept {
  try {
    Entries entries;
    fill(entries);
    entries.write();
  } catch (const std::bad_alloc&) {
    // The application's work matters more.
  }
}

// A slice of this thread for as long as it lives, if there is a trace.
class Span {
 public:
  Span(std::string_view category, std::string_view name) noexcept
      : Span(category, name, [](Details&) {}) {}
  // `describe` fills in Details.
  template <typename Describe>
  Span(std::string_view category, std::string_view name, const Describe& describe) noexcept {
    if (!is_on()) return;
    record([&](Entries& entries) {
      Details details;
      describe(details);
      entries.begin(category, name, details);
      has_begun_ = true;
    });
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (has_begun_) record([](Entries& entries) { entries.end(); });
  }

 private:
  bool has_begun_ = false;
};

}  // namespace trefoil::trace
