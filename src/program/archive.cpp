#include "program/archive.h"

namespace trefoil::compiler {

void ArchiveWriter::write_number(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

void ArchiveWriter::write_block(std::string_view bytes) {
  write_number(bytes.size());
  bytes_ += bytes;
}

uint64_t ArchiveReader::read_number() {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw BadInput("a number is cut short or too long");
}

std::string_view ArchiveReader::read_block() {
  const uint64_t size = read_number();
  if (size > rest_.size()) throw BadInput("a field is cut short");
  const std::string_view block = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return block;
}

}  // namespace trefoil::compiler
