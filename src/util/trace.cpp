#include "util/trace.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdio>
#include <utility>

#include "util/concat.h"
#include "util/trace_file.h"

namespace trefoil::trace {
namespace {

// Above any id that Linux gives a thread.
std::atomic<Track> next_track = 1 << 23;
std::atomic<uint64_t> next_arrow = 1;

// The bytes of the character beyond ASCII that `text` starts with, or zero if it is not UTF-8.
size_t character_length(std::string_view text) {
  const size_t length = std::countl_one(uint8_t(text[0]));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = uint8_t(text[0]) & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (std::countl_one(uint8_t(byte)) != 1) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<uint32_t, 3> least{0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least.at(length - 2) && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

// Bytes that are not UTF-8 are taken for Latin-1.
std::string quoted(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const auto byte = uint8_t(text[0]);
    const bool is_plain = byte >= ' ' && byte != '"' && byte != '\\';
    const size_t length = byte < 0x80 ? size_t{is_plain} : character_length(text);
    if (length != 0) {
      result += text.substr(0, length);
    } else {
      std::array<char, sizeof "\\u0000"> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", byte);
      result += escape.data();
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result + '"';
}

std::string microseconds(Time time) {
  return concat(time / 1000, '.', std::to_string(1000 + time % 1000).substr(1));
}

}  // namespace

Time now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Details& Details::add(std::string_view name, std::string_view text) {
  members_ += concat(",\"", name, "\":", quoted(text));
  return *this;
}

Details& Details::add(std::string_view name, uint64_t number) {
  members_ += concat(",\"", name, "\":", number);
  return *this;
}

Details& Details::add_microseconds(std::string_view name, Time length) {
  members_ += concat(",\"", name, "\":", microseconds(length));
  return *this;
}

void Entries::add(char phase, std::string_view category, std::string_view name, Point point,
                  std::string_view more, const Details& details) {
  text_ += concat(",\n{\"ph\":\"", phase, R"(","pid":)", process_, ",\"tid\":", point.track,
                  ",\"ts\":", microseconds(point.time), more);
  // Perfetto would take even an empty name for that of the slice to end.
  if (!name.empty()) text_ += concat(R"(,"cat":")", category, R"(","name":)", quoted(name));
  if (!details.members_.empty()) text_ += concat(",\"args\":{", details.members_.substr(1), '}');
  text_ += '}';
}

Track Entries::add_track(std::string_view name) {
  const Track track = next_track++;
  add('M', "names", "thread_name", {track, 0}, "", Details().add("name", name));
  return track;
}

Track Entries::this_thread() {
  // A forked child has a copy of these, and other ids.
  thread_local pid_t named_in = 0;
  thread_local Track track = 0;
  if (std::exchange(named_in, process_) != process_) {
    track = gettid();
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    add('M', "names", "thread_name", {track, 0}, "", Details().add("name", name.data()));
    add('M', "names", "process_name", {track, 0}, "",
        Details().add("name", program_invocation_short_name));
  }
  return track;
}

void Entries::add_slice(std::string_view category, std::string_view name, Point start, Time end,
                        const Details& details) {
  add('X', category, name, start, concat(",\"dur\":", microseconds(end - start.time)), details);
}

void Entries::begin(std::string_view category, std::string_view name, const Details& details) {
  add('B', category, name, {this_thread(), now()}, "", details);
}

void Entries::end() { add('E', "", "", {this_thread(), now()}, ""); }

void Entries::begin_wait(uint64_t id, std::string_view name, Time start, const Details& details) {
  add('b', "wait", name, {this_thread(), start}, concat(R"(,"id2":{"local":")", id, "\"}"),
      details);
}

void Entries::end_wait(uint64_t id, std::string_view name, Time end) {
  add('e', "wait", name, {this_thread(), end}, concat(R"(,"id2":{"local":")", id, "\"}"));
}

void Entries::add_arrow(Point from, Point to) {
  const std::string id = concat(",\"id\":", next_arrow++);
  add('s', "order", "leads to", from, id);
  add('f', "order", "leads to", to, id + R"(,"bp":"e")");
}

void Entries::write() const {
  if (!text_.empty()) append(text_, process_);
}

}  // namespace trefoil::trace
