#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>

namespace trefoil::simulator {

struct Mapping {
  std::shared_ptr<std::byte> host;
  uint64_t size;
  bool writable;
};

// By address, without the 16 bits that only repeat the sign.
using Mappings = std::map<uint64_t, Mapping>;

enum class Use { read, write };

// The buffers of one submission, as all compute units share them.
//
// Dispatches run one after another here, where a GPU overlaps them until a barrier. So it marks
// each byte that a dispatch uses, and faults where a later one depends on that order.
class Memory {
 public:
  // An access within one such aligned piece has one word of marks.
  static constexpr unsigned piece = 64;

  explicit Memory(Mappings mappings) : mappings_(std::move(mappings)) {}

  void begin_dispatch() { ++dispatch_; }
  void barrier();

  // For the bytes of one piece.
  std::byte* use(uint64_t address, unsigned size, Use use);
  // For what the hardware orders by itself: code, commands and scratch. It leaves no marks.
  std::span<std::byte> reach(uint64_t address, uint64_t size, Use use) const;
  // For a copy by the command processor, which later work waits for.
  std::span<std::byte> transfer(uint64_t address, uint64_t size, Use use);

 private:
  static constexpr unsigned page_size = 4096;
  struct Marks {
    std::array<uint64_t, page_size / piece> read{}, written{};
  };
  struct Page {
    uint64_t number;
    std::byte* host;
    bool writable;
    uint64_t dispatch;  // The one that `latest` is of.
    Marks latest;
    std::unique_ptr<Marks> earlier;
  };

  const Mappings::value_type& mapping_of(uint64_t address, uint64_t size, Use use) const;
  Page& page_of(uint64_t address, Use use);
  void check_order(Page& page, uint64_t address, uint64_t bytes, Use use) const;

  Mappings mappings_;
  uint64_t dispatch_ = 0;
  std::unordered_map<uint64_t, Page> pages_;
  std::array<Page*, 256> recent_pages_{};
};

// Calls visit(address, bytes so far, size) for each part that lies in one piece.
template <typename Visit>
void for_each_piece(uint64_t address, uint64_t size, const Visit& visit) {
  for (uint64_t done = 0; done < size;) {
    const unsigned part = std::min(size - done, Memory::piece - (address + done) % Memory::piece);
    visit(address + done, done, part);
    done += part;
  }
}

}  // namespace trefoil::simulator
