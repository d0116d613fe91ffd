#pragma once

// The encoding of program binaries, cache entries and messages to the compiler process, which
// docs/binary-format.md describes. A struct takes part through a function `fields(value)` that ties
// its members. A record carries its length, so a field may be added at its end at any time: an
// older reader skips it, and a newer reader gives it its default in older data.

#include <bit>
#include <concepts>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "program/module.h"

namespace trefoil::compiler {

static_assert(std::endian::native == std::endian::little, "SPIR-V words are stored as they lie");

template <typename T>
concept Number = std::integral<T> || std::is_enum_v<T>;

// Stored as its bytes, not item by item.
template <typename T>
concept Block = std::same_as<T, std::string> || std::same_as<T, std::vector<uint32_t>>;

class ArchiveWriter {
 public:
  template <typename T>
  void write(const T& value) {
    if constexpr (Number<T>) {
      write_number(static_cast<uint64_t>(value));
    } else if constexpr (Block<T> || std::same_as<T, Digest>) {
      write_block(bytes_of(value));
    } else if constexpr (std::ranges::range<T>) {
      write_number(value.size());
      for (const auto& item : value) write(item);
    } else {
      ArchiveWriter record;
      std::apply([&](const auto&... field) { (record.write(field), ...); },
                 fields(const_cast<T&>(value)));
      write_block(record.bytes_);
    }
  }

  std::string take() { return std::move(bytes_); }

 private:
  void write_number(uint64_t value);
  void write_block(std::string_view bytes);

  std::string bytes_;
};

// Throws BadInput when the bytes run out.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  void read(T& value) {
    if constexpr (Number<T>) {
      value = static_cast<T>(read_number());
    } else if constexpr (Block<T> || std::same_as<T, Digest>) {
      const std::string_view bytes = read_block();
      if constexpr (Block<T>) value.resize(bytes.size() / sizeof(value[0]));
      if (bytes.size() != bytes_of(value).size()) throw BadInput("a field has the wrong length");
      bytes.copy(reinterpret_cast<char*>(value.data()), bytes.size());
    } else if constexpr (std::ranges::range<T>) {
      for (uint64_t count = read_number(); count != 0; --count) {
        typename T::value_type item{};
        read(item);
        value.insert(value.end(), std::move(item));
      }
    } else {
      ArchiveReader record(read_block());
      std::apply([&](auto&... field) { (record.read_if_present(field), ...); }, fields(value));
    }
  }

 private:
  template <typename T>
  void read_if_present(T& value) {
    if (!rest_.empty()) read(value);
  }
  uint64_t read_number();
  std::string_view read_block();

  std::string_view rest_;
};

template <typename T>
std::string encode(const T& value) {
  ArchiveWriter writer;
  writer.write(value);
  return writer.take();
}

template <typename T>
T decode(std::string_view bytes) {
  T value{};
  ArchiveReader(bytes).read(value);
  return value;
}

}  // namespace trefoil::compiler
