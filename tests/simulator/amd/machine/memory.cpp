#include "simulator/amd/machine/memory.h"

#include "simulator/amd/bits.h"
#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

uint64_t without_sign(uint64_t address) {
  if (address >> 48 != 0 && address >> 48 != 0xffff) {
    throw Fault(hexadecimal(address), " is no address");
  }
  return address & low_bits(48);
}

}  // namespace

void Memory::barrier() {
  pages_.clear();
  recent_pages_ = {};
}

const Mappings::value_type& Memory::mapping_of(uint64_t address, uint64_t size, Use use) const {
  auto mapping = mappings_.upper_bound(address);
  if (mapping == mappings_.begin() ||
      (--mapping, address + size > mapping->first + mapping->second.size)) {
    throw Fault(use == Use::read ? "a read of " : "a write to ", hexadecimal(address),
                " is outside the submission's buffers");
  }
  if (use == Use::write && !mapping->second.writable) {
    throw Fault("the buffer at ", hexadecimal(address), " is read-only");
  }
  return *mapping;
}

std::span<std::byte> Memory::reach(uint64_t address, uint64_t size, Use use) const {
  address = without_sign(address);
  const auto& [start, mapping] = mapping_of(address, size, use);
  return {mapping.host.get() + (address - start), size};
}

Memory::Page& Memory::page_of(uint64_t address, Use use) {
  const uint64_t number = address / page_size;
  Page*& recent = recent_pages_[(number ^ number >> 8) % recent_pages_.size()];
  if (!recent || recent->number != number) {
    auto known = pages_.find(number);
    if (known == pages_.end()) {
      const auto& [start, mapping] = mapping_of(address, 1, use);
      std::byte* host = mapping.host.get() + (number * page_size - start);
      known = pages_.emplace(number, Page{number, host, mapping.writable, dispatch_}).first;
    }
    recent = &known->second;
  }
  if (use == Use::write && !recent->writable) mapping_of(address, 1, use);
  return *recent;
}

void Memory::check_order(Page& page, uint64_t address, uint64_t bytes, Use use) const {
  if (page.dispatch != dispatch_) {
    if (!page.earlier) page.earlier = std::make_unique<Marks>();
    for (size_t word = 0; word < page.latest.read.size(); ++word) {
      page.earlier->read[word] |= page.latest.read[word];
      page.earlier->written[word] |= page.latest.written[word];
    }
    page.latest = {};
    page.dispatch = dispatch_;
  }
  if (!page.earlier) return;
  const unsigned word = address % page_size / piece;
  const bool written = page.earlier->written[word] & bytes;
  if (written || (use == Use::write && (page.earlier->read[word] & bytes))) {
    throw Fault("no barrier lies between this ", use == Use::read ? "read of " : "write to ",
                hexadecimal(address), " and an earlier dispatch that ", written ? "wrote" : "read",
                " it");
  }
}

std::byte* Memory::use(uint64_t address, unsigned size, Use use) {
  address = without_sign(address);
  Page& page = page_of(address, use);
  const uint64_t bytes = low_bits(size) << address % piece;
  check_order(page, address, bytes, use);
  (use == Use::read ? page.latest.read : page.latest.written)[address % page_size / piece] |= bytes;
  return page.host + address % page_size;
}

std::span<std::byte> Memory::transfer(uint64_t address, uint64_t size, Use use) {
  begin_dispatch();
  if (!pages_.empty()) {
    for_each_piece(without_sign(address), size, [&](uint64_t start, uint64_t, unsigned part) {
      const auto page = pages_.find(start / page_size);
      if (page == pages_.end()) return;
      check_order(page->second, start, low_bits(part) << start % piece, use);
    });
  }
  return reach(address, size, use);
}

}  // namespace trefoil::simulator
