#include "api/info.h"

#include <array>
#include <cstdio>
#include <string>

namespace trefoil {

Answered InfoWriter::size_only(size_t size) const {
  require(!destination_ || capacity_ >= size, CL_INVALID_VALUE, "the answer has ", size,
          " bytes and the buffer only ", capacity_);
  if (size_out_) *size_out_ = size;
  return {};
}

Answered InfoWriter::bytes(const void* answer, size_t size) const {
  const Answered answered = size_only(size);
  if (destination_) {
    std::copy_n(static_cast<const char*>(answer), size, static_cast<char*>(destination_));
  }
  return answered;
}

Answered InfoWriter::string(std::string_view answer) const {
  return bytes(std::string(answer).c_str(), answer.size() + 1);
}

void unknown_query(cl_uint name) {
  std::array<char, 16> token{};
  std::snprintf(token.data(), token.size(), "0x%04X", name);
  fail(CL_INVALID_VALUE, "this call has no query ", token.data());
}

}  // namespace trefoil
