#include "lower/debug/listings.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "util/concat.h"
#include "util/debug_notes.h"
#include "util/digest.h"
#include "util/hex.h"
#include "util/settings.h"

namespace trefoil::lower {
namespace {

namespace fs = std::filesystem;

// Empty if there is no safe place.
fs::path root_folder() {
  std::error_code ignored;
  if (const auto& cache = settings().cache_directory)
    return fs::absolute(*cache / "sources", ignored);
  // Another user may have made a folder of this name.
  fs::path folder = fs::temp_directory_path(ignored) / concat("trefoil-sources-", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  const bool is_own =
      lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
  return is_own ? folder : fs::path();
}

std::string folder_name(std::string_view text) {
  constexpr unsigned bytes = 8;
  std::string name(2 * bytes + 1, '\0');
  mesa_bytes_to_hex(name.data(), digest_of({text}).data(), bytes);
  name.pop_back();
  return name;
}

// Whoever else writes there at the same time writes the same bytes.
bool write(const fs::path& path, std::string_view text) {
  std::error_code error;
  if (fs::file_size(path, error) == text.size()) return true;
  fs::create_directories(path.parent_path(), error);
  return bool((std::ofstream(path, std::ios::binary) << text).flush());
}

}  // namespace

std::map<std::string, std::string> write_listings(const spirv::ModuleIndex& module) {
  std::map<std::string, std::string> texts;
  for (const spirv::Instruction string : module.strings()) {
    const auto note = ListingNote::read(string.text(2));
    if (note && note->offset == texts[note->file].size()) texts[note->file] += note->piece;
  }
  std::map<std::string, std::string> folders;
  const fs::path root = texts.empty() ? fs::path() : root_folder();
  for (const auto& [name, text] : texts) {
    const fs::path file = fs::path(name).lexically_normal();
    if (root.empty() || file.empty() || file.is_absolute() || *file.begin() == "..") continue;
    const fs::path folder = root / folder_name(text);
    if (write(folder / file, text)) folders[name] = folder;
  }
  return folders;
}

}  // namespace trefoil::lower
