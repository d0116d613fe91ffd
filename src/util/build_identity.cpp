#include "util/build_identity.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "util/build_id.h"
#include "util/u_math.h"

namespace trefoil {
namespace {

template <typename Record>
bool read_at(std::ifstream& file, uint64_t offset, Record& record) {
  file.seekg(static_cast<std::streamoff>(offset));
  return file.read(reinterpret_cast<char*>(&record), sizeof record).good();
}

std::string build_id_in(std::ifstream& file, const Elf64_Phdr& notes) {
  constexpr uint32_t longest_id = 64;
  struct {
    Elf64_Nhdr header;
    std::array<char, sizeof ELF_NOTE_GNU> owner;
  } note{};
  const uint64_t alignment = notes.p_align == 8 ? 8 : 4;
  for (uint64_t at = 0; at < notes.p_filesz && read_at(file, notes.p_offset + at, note);) {
    if (note.header.n_type == NT_GNU_BUILD_ID && note.owner == std::to_array(ELF_NOTE_GNU)) {
      std::string id(std::min(note.header.n_descsz, longest_id), '\0');
      return file.read(id.data(), std::ssize(id)) ? id : "";
    }
    at = align64(at + sizeof note.header + note.header.n_namesz, alignment);
    at = align64(at + note.header.n_descsz, alignment);
  }
  return {};
}

}  // namespace

std::string own_build_id() {
  const build_id_note* note = build_id_find_nhdr_for_addr(reinterpret_cast<void*>(&own_build_id));
  if (!note) return {};
  return {reinterpret_cast<const char*>(build_id_data(note)), build_id_length(note)};
}

std::string build_id_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  Elf64_Ehdr header{};
  if (!read_at(file, 0, header)) return {};
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_at(file, header.e_phoff + index * header.e_phentsize, segment)) break;
    if (segment.p_type != PT_NOTE) continue;
    if (std::string id = build_id_in(file, segment); !id.empty()) return id;
  }
  return {};
}

}  // namespace trefoil
