#include <cstring>

#include "program/archive.h"
#include "program/binary_fields.h"
#include "program/bounds.h"
#include "program/log.h"
#include "program/module.h"
#include "program/reflect.h"

namespace trefoil::compiler {
namespace {

constexpr uint32_t format_version = 1;

struct BinaryHeader {
  std::array<char, 8> magic{};
  uint32_t version = 0;
  uint32_t body_size = 0;
  Digest checksum{};
};
static_assert(sizeof(BinaryHeader) == 48);

}  // namespace

std::string save_binary(const Module& module) {
  const std::string body = encode(module);
  BinaryHeader header{.version = format_version,
                      .body_size = static_cast<uint32_t>(body.size()),
                      .checksum = digest_of({body})};
  binary_magic.copy(header.magic.data(), header.magic.size());
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + body;
}

ModulePointer load_binary(std::string_view bytes) {
  if (!bytes.starts_with(binary_magic)) throw BadInput("this is not a Trefoil program binary");
  check_size("the program binary", bytes.size(), bounds::module_size);
  BinaryHeader header;
  if (bytes.size() < sizeof(header)) throw BadInput("the program binary ends inside its header");
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version != format_version) {
    throw BadInput(concat("the program binary has format version ", header.version,
                          ", and this release reads version ", format_version));
  }
  const std::string_view body = bytes.substr(sizeof(header));
  if (body.size() != header.body_size) {
    throw BadInput(concat("the program binary has ", bytes.size(), " bytes, but its header says ",
                          sizeof(header) + header.body_size));
  }
  if (digest_of({body}) != header.checksum) {
    throw BadInput("the program binary is damaged: its checksum is wrong");
  }
  auto module = std::make_shared<Module>(decode<Module>(body));
  reflect(*module);
  return module;
}

}  // namespace trefoil::compiler
